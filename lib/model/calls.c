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
    if (handle <= (handle_is_numbered(kind) ? 0 : LAST_DEFAULT_STREAM) ||
        inputs->count == MAX_INPUTS)
        return;
    if (kind <= HANDLE_STREAM)
        inputs->target = handle;
    inputs->items[inputs->count++] = (struct input){kind, handle};
}

/* The fields that a side's type does not use may be left unset. */
static void add_side(struct inputs *inputs, CUmemorytype type, const void *host, CUdeviceptr device,
                     CUarray array) {
    if (type == CU_MEMORYTYPE_ARRAY)
        add(inputs, HANDLE_ARRAY, (uintptr_t)array);
    else
        add(inputs, HANDLE_MEMORY, type == CU_MEMORYTYPE_HOST ? (uintptr_t)host : device);
}

#define ADD_COPY(inputs, copy)                                                   \
    (add_side(inputs, (copy)->srcMemoryType, (copy)->srcHost, (copy)->srcDevice, \
              (copy)->srcArray),                                                 \
     add_side(inputs, (copy)->dstMemoryType, (copy)->dstHost, (copy)->dstDevice, \
              (copy)->dstArray))

static void add_peer_copy(struct inputs *inputs, const CUDA_MEMCPY3D_PEER *copy) {
    ADD_COPY(inputs, copy);
    /* With other memory, a context may be left unset. */
    if (copy->srcMemoryType == CU_MEMORYTYPE_DEVICE)
        add(inputs, HANDLE_CONTEXT, (uintptr_t)copy->srcContext);
    if (copy->dstMemoryType == CU_MEMORYTYPE_DEVICE)
        add(inputs, HANDLE_CONTEXT, (uintptr_t)copy->dstContext);
}

static void add_resource(struct inputs *inputs, const CUDA_RESOURCE_DESC *resource) {
    if (resource->resType == CU_RESOURCE_TYPE_ARRAY)
        add(inputs, HANDLE_ARRAY, (uintptr_t)resource->res.array.hArray);
    else if (resource->resType == CU_RESOURCE_TYPE_MIPMAPPED_ARRAY)
        add(inputs, HANDLE_MIPMAP, (uintptr_t)resource->res.mipmap.hMipmappedArray);
    else /* both other types begin with the address */
        add(inputs, HANDLE_MEMORY, resource->res.linear.devPtr);
}

/* From CUDA 12 the structure may name a CUkernel and a context in place of a function. */
static void add_kernel(struct inputs *inputs, const struct call *call,
                       const CUDA_KERNEL_NODE_PARAMS_v2 *kernel) {
    add(inputs, HANDLE_FUNCTION, (uintptr_t)kernel->func);
    if (!kernel->func && call->since >= 12000)
        add(inputs, HANDLE_CONTEXT, (uintptr_t)kernel->ctx);
}

static void add_node(struct inputs *inputs, const CUgraphNodeParams *node) {
    switch (node->type) {
    case CU_GRAPH_NODE_TYPE_KERNEL:
        add(inputs, HANDLE_FUNCTION, (uintptr_t)node->kernel.func);
        add(inputs, HANDLE_CONTEXT, node->kernel.func ? 0 : (uintptr_t)node->kernel.ctx);
        break;
    case CU_GRAPH_NODE_TYPE_MEMCPY:
        ADD_COPY(inputs, &node->memcpy.copyParams);
        add(inputs, HANDLE_CONTEXT, (uintptr_t)node->memcpy.copyCtx);
        break;
    case CU_GRAPH_NODE_TYPE_MEMSET:
        add(inputs, HANDLE_MEMORY, node->memset.dst);
        add(inputs, HANDLE_CONTEXT, (uintptr_t)node->memset.ctx);
        break;
    case CU_GRAPH_NODE_TYPE_WAIT_EVENT:
        add(inputs, HANDLE_EVENT, (uintptr_t)node->eventWait.event);
        break;
    case CU_GRAPH_NODE_TYPE_EVENT_RECORD:
        add(inputs, HANDLE_EVENT, (uintptr_t)node->eventRecord.event);
        break;
    default:
        break;
    }
}

uintptr_t call_launch_event(uintptr_t config) {
    const CUlaunchConfig *launch = (const CUlaunchConfig *)config;
    for (unsigned i = 0; launch && launch->attrs && i < launch->numAttrs; i++) {
        const CUlaunchAttribute *attribute = &launch->attrs[i];
        if (attribute->id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_EVENT)
            return (uintptr_t)attribute->value.programmaticEvent.event;
        if (attribute->id == CU_LAUNCH_ATTRIBUTE_LAUNCH_COMPLETION_EVENT)
            return (uintptr_t)attribute->value.launchCompletionEvent.event;
    }
    return 0;
}

static void add_structure(struct inputs *inputs, const struct call *call, enum role role,
                          const void *structure) {
    switch (role) {
    case ROLE_LAUNCH_CONFIG:
        add(inputs, HANDLE_STREAM, call_launch_stream((uintptr_t)structure));
        add(inputs, HANDLE_EVENT, call_launch_event((uintptr_t)structure));
        break;
    case ROLE_KERNEL_PARAMS:
        add_kernel(inputs, call, structure);
        break;
    case ROLE_COPY_2D:
        ADD_COPY(inputs, (const CUDA_MEMCPY2D *)structure);
        break;
    case ROLE_COPY_3D:
        ADD_COPY(inputs, (const CUDA_MEMCPY3D *)structure);
        break;
    case ROLE_COPY_PEER:
        add_peer_copy(inputs, structure);
        break;
    case ROLE_RESOURCE_DESC:
        add_resource(inputs, structure);
        break;
    case ROLE_MEMSET_PARAMS:
        add(inputs, HANDLE_MEMORY, ((const CUDA_MEMSET_NODE_PARAMS *)structure)->dst);
        break;
    case ROLE_NODE_PARAMS:
        add_node(inputs, structure);
        break;
    default:
        break;
    }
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
        else if (value && role < ROLE_LAUNCH_LIST)
            add_structure(inputs, call, role, (const void *)value);
    }
}

static void add_operand(struct inputs *inputs, const CUmemcpy3DOperand *operand) {
    if (operand->type == CU_MEMCPY_OPERAND_TYPE_ARRAY)
        add(inputs, HANDLE_ARRAY, (uintptr_t)operand->op.array.array);
}

static void add_item(struct inputs *inputs, enum role role, const void *list, unsigned index) {
    if (role == ROLE_LAUNCH_LIST) {
        const CUDA_LAUNCH_PARAMS *launch = (const CUDA_LAUNCH_PARAMS *)list + index;
        add(inputs, HANDLE_FUNCTION, (uintptr_t)launch->function);
        add(inputs, HANDLE_STREAM, (uintptr_t)launch->hStream);
    } else if (role == ROLE_COPY_LIST) {
        add_operand(inputs, &((const CUDA_MEMCPY3D_BATCH_OP *)list)[index].src);
        add_operand(inputs, &((const CUDA_MEMCPY3D_BATCH_OP *)list)[index].dst);
    } else {
        const CUarrayMapInfo *map = (const CUarrayMapInfo *)list + index;
        add(inputs, map->resourceType == CU_RESOURCE_TYPE_ARRAY ? HANDLE_ARRAY : HANDLE_MIPMAP,
            (uintptr_t)map->resource.array);
    }
}

bool call_part_inputs(const struct call *call, const uintptr_t *arguments, unsigned part,
                      struct inputs *inputs) {
    enum role role = 0;
    uintptr_t list = 0;
    unsigned count = 1;
    /* A list and its count are the first two parameters, in either order. */
    for (unsigned i = 0; i < 2; i++) {
        if (call->roles[i].role >= ROLE_LAUNCH_LIST && call->roles[i].role <= ROLE_MAP_LIST) {
            role = call->roles[i].role;
            list = arguments[i];
            count = list ? (unsigned)arguments[1 - i] : 0;
        }
    }
    /* The driver may refuse an impossible count without reading the list. */
    if (part >= count || (role == ROLE_LAUNCH_LIST && count > MAX_DEVICES))
        return false;
    call_inputs(call, arguments, inputs);
    if (list)
        add_item(inputs, role, (const void *)list, part);
    return true;
}

static size_t times(size_t so_far, size_t factor) {
    return so_far ? so_far * factor : factor;
}

struct outputs call_outputs(const struct call *call, const uintptr_t *arguments) {
    struct outputs outputs = {.count = 1};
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
        } else if (role == ROLE_FRAME_OUT) {
            outputs.kind = HANDLE_OTHER;
            outputs.handles = (const uintptr_t *)*argument;
            outputs.count = 3; /* a CUeglFrame begins with an array for each plane */
        } else if (role == ROLE_NAME) {
            outputs.name = (const char *)*argument;
        } else if (role == ROLE_SIZE) {
            outputs.size = times(outputs.size, *argument);
        } else if (role == ROLE_SIZE_OUT && *argument) {
            outputs.size = times(outputs.size, *(const size_t *)*argument);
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
