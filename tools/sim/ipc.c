/* Memory and events shared between processes. Exported memory is an open memory file, which the
 * importer reaches through /proc, so it ends with its allocation or its process. As on a GPU, an
 * event's handle is used again for a later event, and still opens when its exporter is gone. */
#include "tools/sim/memory.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* The start of a handle. It has no padding, since programs compare handles. */
struct export {
    pid_t process;
    int file;
    uint64_t inode, size;
};

struct exported {
    struct export export;
    void (*on_free)(struct object *object);
};

static void end_export(struct object *object) {
    const struct exported *exported = object->data;
    close(exported->export.file);
    exported->on_free(object);
}

static bool move_to_file(const struct object *object, int file) {
    return (write(file, object->memory, object->size) == (ssize_t)object->size &&
            mmap(object->memory, object->size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file,
                 0) != MAP_FAILED);
}

static CUresult export_object(struct object *object, char handle[CU_IPC_HANDLE_SIZE]) {
    if (!object->data) {
        struct stat status;
        struct exported *exported = malloc(sizeof *exported);
        int file = memfd_create("stand-in export", MFD_CLOEXEC);
        if (!exported || file < 0 || fstat(file, &status) != 0 || !move_to_file(object, file)) {
            free(exported);
            if (file >= 0)
                close(file);
            return CUDA_ERROR_OUT_OF_MEMORY;
        }
        *exported =
            (struct exported){{getpid(), file, status.st_ino, object->size}, object->on_free};
        object->data = exported;
        object->on_free = end_export;
    }
    memset(handle, 0, CU_IPC_HANDLE_SIZE);
    memcpy(handle, object->data, sizeof(struct export));
    return CUDA_SUCCESS;
}

static CUresult open_export(const struct export *export, int *file) {
    char path[64];
    struct stat status;
    REQUIRE(export->process > 0);
    REFUSE(export->process == getpid(), CUDA_ERROR_INVALID_CONTEXT);
    snprintf(path, sizeof path, "/proc/%d/exe", export->process);
    REFUSE(stat(path, &status) != 0, CUDA_ERROR_INVALID_HANDLE);
    snprintf(path, sizeof path, "/proc/%d/fd/%d", export->process, export->file);
    REQUIRE(stat(path, &status) == 0 && status.st_ino == export->inode);
    *file = open(path, O_RDWR | O_CLOEXEC);
    REQUIRE(*file >= 0);
    return CUDA_SUCCESS;
}

CUresult cuIpcGetMemHandle(CUipcMemHandle *handle, CUdeviceptr address) {
    CUcontext context;
    ENTER_WORK();
    TRY(context_current(&context));
    struct object *object = allocation_holding(address, 1);
    REQUIRE(handle && object && object->kind == DEVICE_ALLOCATION);
    return export_object(object, handle->reserved);
}
RESOLVES(cuIpcGetMemHandle, , 4010);

/* An import counts its openings in `flags`, and keeps its handle in `data`. */
static struct object *find_import(CUcontext context, const struct export *export) {
    for (struct object *object = NULL; (object = object_next(object));)
        if (object->kind == IMPORT && object->owner == context &&
            memcmp(object->data, export, sizeof *export) == 0)
            return object;
    return NULL;
}

static CUresult map_import(CUcontext context, const struct export *export, int file,
                           struct object **object) {
    TRY(allocation_new(IMPORT, context, context->device, export->size, 0, object));
    (*object)->data = malloc(sizeof *export);
    if (!(*object)->data || mmap((*object)->memory, export->size, PROT_READ | PROT_WRITE,
                                 MAP_SHARED | MAP_FIXED, file, 0) == MAP_FAILED) {
        object_free(*object);
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    memcpy((*object)->data, export, sizeof *export);
    return CUDA_SUCCESS;
}

CUresult cuIpcOpenMemHandle_v2(CUdeviceptr *address, CUipcMemHandle handle, unsigned flags) {
    CUcontext context;
    struct export export;
    ENTER_WORK();
    TRY(context_current(&context));
    REQUIRE(address && flags <= CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS);
    memcpy(&export, handle.reserved, sizeof export);
    struct object *object = find_import(context->sharing, &export);
    if (!object) {
        int file;
        TRY(open_export(&export, &file));
        CUresult result = map_import(context->sharing, &export, file, &object);
        close(file);
        TRY(result);
    }
    object->flags++;
    *address = (CUdeviceptr)object->memory;
    return CUDA_SUCCESS;
}
RESOLVES(cuIpcOpenMemHandle, _v2, 11000);

CUresult cuIpcCloseMemHandle(CUdeviceptr address) {
    ENTER_WORK();
    struct object *object = allocation_holding(address, 1);
    REQUIRE(object && object->kind == IMPORT);
    if (--object->flags == 0)
        object_free(object);
    return CUDA_SUCCESS;
}
RESOLVES(cuIpcCloseMemHandle, , 4010);

CUresult cuIpcGetEventHandle(CUipcEventHandle *handle, CUevent event) {
    struct object *object;
    ENTER_WORK();
    REQUIRE(handle);
    TRY(object_find(EVENT, event, &object));
    REFUSE(!(object->flags & CU_EVENT_INTERPROCESS), CUDA_ERROR_INVALID_HANDLE);
    *handle = (CUipcEventHandle){0};
    memcpy(handle->reserved, &(struct export){.process = getpid(), .inode = (uintptr_t)event},
           sizeof(struct export));
    return CUDA_SUCCESS;
}
RESOLVES(cuIpcGetEventHandle, , 4010);

CUresult cuIpcOpenEventHandle(CUevent *event, CUipcEventHandle handle) {
    CUcontext context;
    struct export export;
    ENTER_WORK();
    REQUIRE(event);
    TRY(context_current(&context));
    memcpy(&export, handle.reserved, sizeof export);
    REQUIRE(export.process > 0);
    REFUSE(export.process == getpid(), CUDA_ERROR_INVALID_CONTEXT);
    return object_new(EVENT, context->sharing, NULL, event);
}
RESOLVES(cuIpcOpenEventHandle, , 4010);
