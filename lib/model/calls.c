#include "lib/model/calls.h"

#include "lib/common/options.h"

#include <cuda.h>

_Static_assert(offsetof(CUlaunchConfig, hStream) == LAUNCH_CONFIG_STREAM_OFFSET, "hStream");

const char *const handle_kind_names[HANDLE_KIND_COUNT] = {
#define HANDLE(kind, name, type) [HANDLE_##kind] = (name),
#include "lib/common/handles.def"
#undef HANDLE
};

bool result_is_refusal(int result) {
    switch (result) {
    case RESULT_INVALID_VALUE:
    case RESULT_INVALID_CONTEXT:
    case RESULT_INVALID_HANDLE:
    case RESULT_CONTEXT_IS_DESTROYED:
    case RESULT_HOST_MEMORY_NOT_REGISTERED:
    case RESULT_NOT_PERMITTED:
    case RESULT_NOT_SUPPORTED:
    case RESULT_STREAM_CAPTURE_UNSUPPORTED:
        return true;
    default:
        return false;
    }
}

static inline void add(struct inputs *inputs, enum handle_kind kind, uintptr_t handle) {
    inputs->streamed |= kind == HANDLE_STREAM;
    if (handle <= LAST_DEFAULT_STREAM)
        return;
    if (kind <= HANDLE_STREAM)
        inputs->target = handle;
    inputs->items[inputs->count++] = (struct input){kind, handle};
}

static uintptr_t copy_address(CUmemorytype type, const void *host, CUdeviceptr device) {
    return type == CU_MEMORYTYPE_HOST ? (uintptr_t)host : type == CU_MEMORYTYPE_ARRAY ? 0 : device;
}

#define ADD_COPY(inputs, copy)                                                     \
    (add(inputs, HANDLE_MEMORY,                                                    \
         copy_address((copy)->srcMemoryType, (copy)->srcHost, (copy)->srcDevice)), \
     add(inputs, HANDLE_MEMORY,                                                    \
         copy_address((copy)->dstMemoryType, (copy)->dstHost, (copy)->dstDevice)))

static void add_peer_copy(struct inputs *inputs, const CUDA_MEMCPY3D_PEER *copy) {
    ADD_COPY(inputs, copy);
    /* With other memory, a context may be left unset. */
    if (copy->srcMemoryType == CU_MEMORYTYPE_DEVICE)
        add(inputs, HANDLE_CONTEXT, (uintptr_t)copy->srcContext);
    if (copy->dstMemoryType == CU_MEMORYTYPE_DEVICE)
        add(inputs, HANDLE_CONTEXT, (uintptr_t)copy->dstContext);
}

void call_inputs(const struct call *call, const uintptr_t *arguments, struct inputs *inputs) {
    inputs->count = 0;
    inputs->target = 0;
    inputs->streamed = false;
    for (unsigned i = 0; i < MAX_ROLES && call->roles[i].role; i++) {
        enum role role = call->roles[i].role;
        uintptr_t value = arguments[call->roles[i].index];
        if (role <= ROLE_MEMORY)
            add(inputs, (enum handle_kind)role, value);
        else if (!value)
            continue;
        else if (role == ROLE_LAUNCH_CONFIG)
            add(inputs, HANDLE_STREAM, call_launch_stream(value));
        else if (role == ROLE_KERNEL_PARAMS)
            add(inputs, HANDLE_FUNCTION,
                (uintptr_t)((const CUDA_KERNEL_NODE_PARAMS_v1 *)value)->func);
        else if (role == ROLE_COPY_2D)
            ADD_COPY(inputs, (const CUDA_MEMCPY2D *)value);
        else if (role == ROLE_COPY_3D)
            ADD_COPY(inputs, (const CUDA_MEMCPY3D *)value);
        else if (role == ROLE_COPY_PEER)
            add_peer_copy(inputs, (const CUDA_MEMCPY3D_PEER *)value);
    }
}

bool call_part_inputs(const struct call *call, const uintptr_t *arguments, unsigned part,
                      struct inputs *inputs) {
    if (call->roles[0].role != ROLE_LAUNCH_LIST) {
        if (part == 0)
            call_inputs(call, arguments, inputs);
        return part == 0;
    }
    const CUDA_LAUNCH_PARAMS *list = (const CUDA_LAUNCH_PARAMS *)arguments[0];
    unsigned count = (unsigned)arguments[1];
    /* The driver may refuse an impossible count without reading the list. */
    if (!list || part >= count || count > MAX_DEVICES)
        return false;
    *inputs = (struct inputs){0};
    add(inputs, HANDLE_FUNCTION, (uintptr_t)list[part].function);
    add(inputs, HANDLE_STREAM, (uintptr_t)list[part].hStream);
    return true;
}

struct outputs call_outputs(const struct call *call, const uintptr_t *arguments) {
    struct outputs outputs = {.count = 1, .size = 1};
    for (unsigned i = 0; i < MAX_ROLES && call->roles[i].role; i++) {
        enum role role = call->roles[i].role;
        const uintptr_t *argument = &arguments[call->roles[i].index];
        if (role > ROLE_NEW) {
            outputs.kind = (enum handle_kind)(role - ROLE_NEW);
            outputs.handles = (const uintptr_t *)*argument;
        } else if (role == ROLE_REGISTERED) {
            outputs.kind = HANDLE_REGISTERED;
            outputs.handles = argument;
        } else if (role == ROLE_NODE_PARAMS_OUT && *argument) {
            /* A node's function, event or child graph is the first member of its parameters. */
            outputs.kind = HANDLE_OTHER;
            outputs.handles = (const uintptr_t *)&((const CUgraphNodeParams *)*argument)->kernel;
        } else if (role == ROLE_SIZE) {
            outputs.size *= *argument;
        } else if (role == ROLE_SIZE_OUT && *argument) {
            outputs.size *= *(const size_t *)*argument;
        } else if (role == ROLE_COUNT) {
            outputs.count = (unsigned)*argument;
        } else if (role == ROLE_COUNT_OUT) {
            outputs.count = *argument ? *(const size_t *)*argument : 0;
        }
    }
    if (!outputs.handles)
        outputs.count = 0;
    return outputs;
}

uintptr_t inputs_first(const struct inputs *inputs, enum handle_kind kind) {
    for (unsigned i = 0; i < inputs->count; i++)
        if (inputs->items[i].kind == kind)
            return inputs->items[i].handle;
    return 0;
}
