#include "lib/track/configured.h"

#include "lib/checks/use_checks.h"
#include "lib/model/configured.h"
#include "lib/model/contexts.h"
#include "lib/model/shadow_stack.h"

#include <cuda.h>

enum {
    DEFAULT_SHARED_LIMIT = 48 * 1024
};

/* Where the driver takes a CUfunction, it takes a CUkernel too. */
static const struct resource *live_function(const struct model *model, uintptr_t handle) {
    const struct resource *found = resource_find(model, handle);
    return found && !found->dead && (found->kind == HANDLE_FUNCTION || found->kind == HANDLE_KERNEL)
               ? found
               : NULL;
}

static struct context *context_of(struct model *model, struct thread *thread,
                                  const struct resource *function, uintptr_t stream) {
    const struct resource *owned = function->context ? function : resource_find(model, stream);
    return context_resource_owner(model, owned ? context_by_id(model, owned->context)
                                               : context_of_slot(model, thread_top(thread)));
}

void track_attribute_set(struct model *model, struct thread *thread, uintptr_t function,
                         int attribute, int value, int device, const struct event *event) {
    const struct resource *record = live_function(model, function);
    const struct context *context =
        record && device == UNKNOWN ? context_of(model, thread, record, 0) : NULL;
    struct setting *setting =
        record ? configured_add(model, record, attribute, context ? context->device : device)
               : NULL;
    if (!setting)
        return;
    /* A thread that alternates between values tells each only once. */
    bool same_context = context && setting->context == context->id;
    setting->value = same_context && setting->value > value ? setting->value : value;
    configured_set(model, setting, context, event);
}

void track_variable_found(struct model *model, uintptr_t address, const char *name) {
    const struct resource *variable = resource_find(model, address);
    /* NVIDIA's libraries keep their own state for each context. */
    if (variable && variable->global && variable->end &&
        event_origin(model, &variable->made) != ORIGIN_NVIDIA)
        configured_watch(model, variable, name);
}

bool track_written(struct model *model, uintptr_t address, const struct event *event) {
    const struct resource *variable = resource_find_variable(model, address);
    if (!variable)
        return false;
    const struct context *context = context_by_id(model, variable->context);
    struct setting *setting = configured_find(model, variable, SETTING_VARIABLE, context->device);
    if (!setting || setting->context == context->id)
        return false;
    if (event)
        configured_set(model, setting, context, event);
    return true;
}

bool track_launch_after_loss(struct model *model, struct thread *thread,
                             const struct inputs *inputs, const struct event *event) {
    const struct resource *function = live_function(model, inputs_first(inputs, HANDLE_FUNCTION));
    struct context *context = function ? context_of(model, thread, function, inputs->target) : NULL;
    struct setting *variable = context ? configured_lost_variable(model, function, context) : NULL;
    if (variable && event)
        report_lost_variable(model, event, context, variable);
    return variable;
}

void track_kernel_launched(struct model *model, uintptr_t function) {
    const struct resource *record = live_function(model, function);
    if (record)
        configured_launched(model, record);
}

/* The dynamic shared memory that a launch or a kernel node asks for. */
static unsigned shared_bytes(const struct failure *failure) {
    const struct call *call = failure->call;
    for (unsigned i = 0; i < MAX_ROLES && call->roles[i].role; i++) {
        uintptr_t value = failure->arguments[call->roles[i].index];
        if (call->roles[i].role == ROLE_SHARED_BYTES)
            return (unsigned)value;
        if (call->roles[i].role == ROLE_LAUNCH_CONFIG && value)
            return ((const CUlaunchConfig *)value)->sharedMemBytes;
        if (call->roles[i].role == ROLE_KERNEL_PARAMS && value)
            return ((const CUDA_KERNEL_NODE_PARAMS_v1 *)value)->sharedMemBytes;
        if (call->roles[i].role == ROLE_NODE_PARAMS && value)
            return ((const CUgraphNodeParams *)value)->kernel.sharedMemBytes;
    }
    return 0;
}

/* Whether this value of the attribute would have let the call through. */
static bool would_have_helped(const struct failure *failure, const struct setting *setting) {
    if (setting->attribute != CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES)
        return failure->result == CUDA_ERROR_INVALID_CLUSTER_SIZE && setting->value;
    unsigned bytes = shared_bytes(failure);
    return failure->result == RESULT_INVALID_VALUE && bytes > DEFAULT_SHARED_LIMIT &&
           bytes <= (unsigned)setting->value;
}

bool track_configured_failure(struct model *model, struct thread *thread,
                              const struct failure *failure) {
    static const struct {
        int attribute;
        const char *name;
    } needed[] = {
        {CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, "limit of dynamic shared memory"},
        {CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, "permission for large clusters"},
        {CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH, "cluster size"}};
    const struct resource *function =
        live_function(model, inputs_first(&failure->inputs, HANDLE_FUNCTION));
    struct context *context = function && failure->arguments
                                  ? context_of(model, thread, function, failure->inputs.target)
                                  : NULL;
    for (size_t i = 0; context && i < sizeof needed / sizeof *needed; i++) {
        const struct setting *setting =
            configured_find(model, function, needed[i].attribute, context->device);
        if (setting && context_has_ended(context_by_id(model, setting->context)) &&
            !context_has_ended(context) && context->id > setting->context &&
            would_have_helped(failure, setting)) {
            report_lost_attribute(model, failure, context, setting, needed[i].name);
            return true;
        }
    }
    return false;
}
