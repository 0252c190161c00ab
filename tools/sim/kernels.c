/* Modules, libraries, and the kernels and globals in them. Any name is found. An image is read only
 * for a kernel's parameters, if it is PTX. */
#include "tools/sim/devices.h"
#include "tools/sim/memory.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    GLOBAL_BYTES = 4
};

static CUresult load(enum object_kind kind, CUcontext owner, const void *image, void *handle) {
    struct object *object;
    TRY(object_new(kind, owner, NULL, &object));
    object->text = strdup(image);
    memcpy(handle, &object, sizeof object);
    return CUDA_SUCCESS;
}

CUresult code_get(enum object_kind kind, CUcontext owner, struct object *parent, const char *name,
                  void *handle) {
    struct object *code = object_named(kind, owner, parent, name);
    if (!code) {
        TRY(object_new(kind, owner, parent, &code));
        code->text = strdup(name);
        code->behaviour = behaviour_of(name);
    }
    memcpy(handle, &code, sizeof code);
    return CUDA_SUCCESS;
}

CUresult cuModuleLoadData(CUmodule *module, const void *image) {
    CUcontext context;
    ENTER_WORK();
    REQUIRE(module && image);
    TRY(context_current(&context));
    return load(MODULE, context->sharing, image, module);
}

CUresult cuModuleUnload(CUmodule module) {
    struct object *object;
    ENTER_WORK();
    TRY(object_find(MODULE, module, &object));
    TRY(capture_refuse_unsafe());
    return object->parent ? CUDA_ERROR_NOT_PERMITTED : object_destroy(MODULE, module);
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name) {
    struct object *parent;
    ENTER_WORK();
    REQUIRE(function && name);
    TRY(object_find(MODULE, module, &parent));
    return code_get(FUNCTION, parent->owner, parent, name, function);
}

/* Every module and library holds one kernel. */
static CUresult count_kernels(enum object_kind kind, const void *handle, unsigned *count) {
    struct object *object;
    REQUIRE(count);
    TRY(object_find(kind, handle, &object));
    *count = 1;
    return CUDA_SUCCESS;
}

CUresult cuModuleGetFunctionCount(unsigned *count, CUmodule module) {
    ENTER_WORK();
    return count_kernels(MODULE, module, count);
}

CUresult cuModuleEnumerateFunctions(CUfunction *functions, unsigned most, CUmodule module) {
    ENTER();
    return most ? cuModuleGetFunction(functions, module, "") : CUDA_SUCCESS;
}

/* NOLINTBEGIN(readability-non-const-parameter): cuda.h fixes the signature. */
CUresult cuLibraryLoadData(CUlibrary *library, const void *image, CUjit_option *jit_options,
                           void **jit_values, unsigned jit_count, CUlibraryOption *options,
                           void **values, unsigned count) {
    ENTER_WORK();
    REQUIRE(library && image);
    REQUIRE((jit_count == 0 || (jit_options && jit_values)) && (count == 0 || (options && values)));
    return load(LIBRARY, NULL, image, library);
}
/* NOLINTEND(readability-non-const-parameter) */

CUresult cuLibraryUnload(CUlibrary library) {
    ENTER_WORK();
    return object_destroy(LIBRARY, library);
}

CUresult cuLibraryGetKernel(CUkernel *kernel, CUlibrary library, const char *name) {
    struct object *parent;
    ENTER_WORK();
    REQUIRE(kernel && name);
    TRY(object_find(LIBRARY, library, &parent));
    return code_get(KERNEL, NULL, parent, name, kernel);
}

CUresult cuLibraryGetKernelCount(unsigned *count, CUlibrary library) {
    ENTER_WORK();
    return count_kernels(LIBRARY, library, count);
}

CUresult cuLibraryEnumerateKernels(CUkernel *kernels, unsigned most, CUlibrary library) {
    ENTER();
    return most ? cuLibraryGetKernel(kernels, library, "") : CUDA_SUCCESS;
}

CUresult cuLibraryGetModule(CUmodule *module, CUlibrary library) {
    struct object *parent;
    CUcontext context;
    ENTER_WORK();
    REQUIRE(module);
    TRY(object_find(LIBRARY, library, &parent));
    TRY(context_current(&context));
    return code_get(MODULE, context->sharing, parent, "", module);
}

CUresult cuKernelGetFunction(CUfunction *function, CUkernel kernel) {
    struct object *object;
    CUcontext context;
    ENTER_WORK();
    REQUIRE(function);
    TRY(object_find(KERNEL, kernel, &object));
    TRY(context_current(&context));
    return code_get(FUNCTION, context->sharing, object->parent, object->text, function);
}

static CUresult get_name(enum object_kind kind, const void *handle, const char **name) {
    struct object *code;
    REQUIRE(name);
    TRY(object_find(kind, handle, &code));
    *name = code->text;
    return CUDA_SUCCESS;
}

CUresult cuFuncGetName(const char **name, CUfunction function) {
    ENTER_WORK();
    return get_name(FUNCTION, function, name);
}
RESOLVES(cuFuncGetName, , 12030);

CUresult cuKernelGetName(const char **name, CUkernel kernel) {
    ENTER_WORK();
    return get_name(KERNEL, kernel, name);
}
RESOLVES(cuKernelGetName, , 12030);

CUresult cuFuncGetModule(CUmodule *module, CUfunction function) {
    struct object *code;
    ENTER_WORK();
    REQUIRE(module);
    TRY(object_find(FUNCTION, function, &code));
    if (code->parent->kind == LIBRARY)
        return code_get(MODULE, code->owner, code->parent, "", module);
    *module = (CUmodule)code->parent;
    return CUDA_SUCCESS;
}
RESOLVES(cuFuncGetModule, , 11000);

CUresult cuKernelGetLibrary(CUlibrary *library, CUkernel kernel) {
    struct object *code;
    ENTER_WORK();
    REQUIRE(library);
    TRY(object_find(KERNEL, kernel, &code));
    *library = (CUlibrary)code->parent;
    return CUDA_SUCCESS;
}
RESOLVES(cuKernelGetLibrary, , 12050);

/* A library's module has the library's image and globals. */
static struct object *root_of(struct object *object) {
    while (object->parent)
        object = object->parent;
    return object;
}

/* It knows scalars only, as in ".entry name(.param .u64 to, .param .u32 count)". */
static CUresult get_parameter(enum object_kind kind, const void *handle, size_t index,
                              size_t *offset, size_t *size) {
    static const char parameter[] = ".param .u";
    struct object *code;
    char opening[256];
    TRY(object_find(kind, handle, &code));
    snprintf(opening, sizeof opening, ".entry %s(", code->text);
    const char *at = strstr(root_of(code)->text, opening), *end = at ? strchr(at, ')') : NULL;
    size_t start = 0, bytes = 0;
    REQUIRE(offset && end);
    for (size_t i = 0; i <= index; i++) {
        at = strstr(at + 1, ".param .");
        REQUIRE(at && at < end);
        start += bytes;
        bytes = strtoul(at + strlen(parameter), NULL, 10) / 8;
        REQUIRE(bytes > 0);
        start = (start + bytes - 1) / bytes * bytes;
    }
    *offset = start;
    if (size)
        *size = bytes;
    return CUDA_SUCCESS;
}

CUresult cuFuncGetParamInfo(CUfunction function, size_t index, size_t *offset, size_t *size) {
    ENTER_WORK();
    return get_parameter(FUNCTION, function, index, offset, size);
}
RESOLVES(cuFuncGetParamInfo, , 12040);

CUresult cuKernelGetParamInfo(CUkernel kernel, size_t index, size_t *offset, size_t *size) {
    ENTER_WORK();
    return get_parameter(KERNEL, kernel, index, offset, size);
}
RESOLVES(cuKernelGetParamInfo, , 12040);

static CUresult set_attribute(enum object_kind kind, const void *handle,
                              CUfunction_attribute attribute, int value) {
    struct object *code;
    TRY(object_find(kind, handle, &code));
    if (attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES)
        code->shared_limit = value;
    return CUDA_SUCCESS;
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value) {
    ENTER_WORK();
    return set_attribute(FUNCTION, function, attribute, value);
}
RESOLVES(cuFuncSetAttribute, , 9000);

CUresult cuKernelSetAttribute(CUfunction_attribute attribute, int value, CUkernel kernel,
                              CUdevice device) {
    ENTER_WORK();
    REQUIRE_DEVICE(device);
    return set_attribute(KERNEL, kernel, attribute, value);
}
RESOLVES(cuKernelSetAttribute, , 12000);

/* Every global is one word, which starts as zero in each context. */
static CUresult get_global(struct object *parent, CUcontext context, const char *name,
                           CUdeviceptr *address, size_t *size) {
    REQUIRE(name);
    struct object *global = object_named(GLOBAL, context, parent, name);
    if (!global) {
        TRY(allocation_new(GLOBAL, context, context->device, GLOBAL_BYTES, 0, &global));
        global->parent = parent;
        global->text = strdup(name);
    }
    if (address)
        *address = (CUdeviceptr)global->memory;
    if (size)
        *size = global->size;
    return CUDA_SUCCESS;
}

CUresult cuModuleGetGlobal_v2(CUdeviceptr *address, size_t *size, CUmodule module,
                              const char *name) {
    struct object *object;
    ENTER_WORK();
    TRY(object_find(MODULE, module, &object));
    return get_global(root_of(object), object->owner, name, address, size);
}
RESOLVES(cuModuleGetGlobal, _v2, 3020);

CUresult cuLibraryGetGlobal(CUdeviceptr *address, size_t *size, CUlibrary library,
                            const char *name) {
    struct object *object;
    CUcontext context;
    ENTER_WORK();
    TRY(object_find(LIBRARY, library, &object));
    TRY(context_current(&context));
    return get_global(object, context->sharing, name, address, size);
}
RESOLVES(cuLibraryGetGlobal, , 12000);
