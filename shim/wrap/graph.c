#include "shim/wrap/graph.h"

#include "lib/model/graph_kernels.h"
#include "lib/model/resources.h"
#include "shim/driver/kernels.h"
#include "shim/host/settings.h"
#include "shim/session/session.h"
#include "shim/wrap/call_site.h"
#include "shim/wrap/follow.h"
#include "shim/wrap/history.h"
#include "shim/wrap/launch_arguments.h"

enum addition {
    CAPTURED,
    ADDED,
    RENEWED
};

static void add_kernel(struct thread *thread, const struct call *call, struct caller caller,
                       uintptr_t graph, const struct launch *launch, enum addition how) {
    static char bytes[MAX_ARGUMENT_BYTES];
    struct launches *launches = model.launches;
    struct graph_kernel kernel = {.count = 1, .captured = how == CAPTURED};
    const struct parameter_layout *layout = NULL;
    bool exact = settings.faults == FAULTS_EXACT && launch->is_kernel;
    stack_entry bound = call_site_of(thread, call, caller, UNWIND_OFTEN);
    struct guard guard;
    if (!guard_begin(&guard))
        return;
    if (launch->is_kernel)
        launch_describe_kernel(launches, launch->function, &kernel.name, exact ? &layout : NULL);
    memcpy(kernel.dimensions, launch->dimensions, sizeof kernel.dimensions);
    lock();
    kernel.event = call_site_event(thread, call, bound, TIME_UNKNOWN);
    size_t size = exact ? launch_pack_arguments(launch, layout, bytes) : 0;
    if (size && (kernel.arguments = launches_keep(launches, bytes, size)))
        kernel.argument_size = size;
    if (launch->is_graph)
        graph_add_kernels_of(&model, graph, launch->function);
    else
        graph_add_kernel(&model, graph, &kernel, how == RENEWED);
    guard_end_locked(&guard);
}

bool graph_capture_launch(struct thread *thread, enum entry entry, const struct launch *launch,
                          uintptr_t stream, struct caller caller) {
    struct guard guard;
    if (!guard_begin(&guard))
        return false;
    uintptr_t graph = query_captured_graph(stream);
    guard_end(&guard);
    if (graph)
        add_kernel(thread, &entries[entry], caller, graph, launch, CAPTURED);
    return graph;
}

/* Only the later revisions of a kernel node's parameters have `kern`, and then no `func`. */
static struct launch launch_of_node(const void *parameters, bool may_have_kern) {
    const CUDA_KERNEL_NODE_PARAMS_v2 *node = parameters;
    struct launch launch = {.function = node->func || !may_have_kern ? (uintptr_t)node->func
                                                                     : (uintptr_t)node->kern,
                            .parameters = node->kernelParams,
                            .extra = node->extra,
                            .is_kernel = true};
    LAUNCH_SET_DIMENSIONS(&launch, node);
    return launch;
}

static void add_from_parameters(const struct wrapped_call *wrapped, uintptr_t graph,
                                uintptr_t parameters, enum addition how) {
    struct launch launch = launch_of_node((const void *)parameters, wrapped->call->since >= 12000);
    if (graph)
        add_kernel(wrapped->thread, wrapped->call, wrapped->caller, graph, &launch, how);
}

/* A conditional node's bodies are graphs that we cannot tie to it, so it stands for them. */
static void add_any_node(const struct wrapped_call *wrapped, uintptr_t graph, uintptr_t parameters,
                         enum addition how) {
    const CUgraphNodeParams *node = (const CUgraphNodeParams *)parameters;
    struct launch launch = {0};
    if (node && node->type == CU_GRAPH_NODE_TYPE_KERNEL)
        launch = launch_of_node(&node->kernel, true);
    else if (node && node->type == CU_GRAPH_NODE_TYPE_GRAPH)
        launch = (struct launch){.function = (uintptr_t)node->graph.graph, .is_graph = true};
    else if (node && node->type != CU_GRAPH_NODE_TYPE_CONDITIONAL)
        return;
    if (graph)
        add_kernel(wrapped->thread, wrapped->call, wrapped->caller, graph, &launch, how);
}

static uintptr_t graph_of_node(uintptr_t node) {
    lock();
    const struct resource *record = resource_find(&model, node);
    record = record ? resource_parent(&model, record) : NULL;
    uintptr_t graph = record ? record->handle : 0;
    unlock();
    return graph;
}

static void copy_kernels(uintptr_t graph, uintptr_t source, bool afresh, bool is_exec) {
    lock();
    if (afresh)
        graph_end(&model, graph, is_exec);
    graph_add_kernels_of(&model, graph, source);
    unlock();
}

static void follow_build(const struct wrapped_call *wrapped) {
    const uintptr_t *arguments = wrapped->arguments;
    enum role first = wrapped->call->roles[0].role;
    if (first == ROLE_NEW_EXEC || first == ROLE_NEW_GRAPH) {
        copy_kernels(*(const uintptr_t *)arguments[0], arguments[1], true, first == ROLE_NEW_EXEC);
        return;
    }
    switch (wrapped->entry) {
    case ENTRY_cuGraphExecUpdate:
    case ENTRY_cuGraphExecUpdate_v2:
        copy_kernels(arguments[0], arguments[1], true, true);
        break;
    case ENTRY_cuGraphAddChildGraphNode:
        copy_kernels(arguments[1], arguments[4], false, false);
        break;
    case ENTRY_cuGraphExecChildGraphNodeSetParams:
        copy_kernels(arguments[0], arguments[2], false, true);
        break;
    case ENTRY_cuGraphAddKernelNode:
    case ENTRY_cuGraphAddKernelNode_v2:
        add_from_parameters(wrapped, arguments[1], arguments[4], ADDED);
        break;
    case ENTRY_cuGraphKernelNodeSetParams:
    case ENTRY_cuGraphKernelNodeSetParams_v2:
        add_from_parameters(wrapped, graph_of_node(arguments[0]), arguments[1], RENEWED);
        break;
    case ENTRY_cuGraphExecKernelNodeSetParams:
    case ENTRY_cuGraphExecKernelNodeSetParams_v2:
        add_from_parameters(wrapped, arguments[0], arguments[2], RENEWED);
        break;
    case ENTRY_cuGraphAddNode:
    case ENTRY_cuGraphAddNode_v2:
        add_any_node(wrapped, arguments[1],
                     arguments[wrapped->entry == ENTRY_cuGraphAddNode ? 4 : 5], ADDED);
        break;
    case ENTRY_cuGraphAddNode_v3: /* its parameters are newer than the oldest headers we build with
                                   */
        add_any_node(wrapped, arguments[1], 0, ADDED);
        break;
    case ENTRY_cuGraphNodeSetParams:
        add_any_node(wrapped, graph_of_node(arguments[0]), arguments[1], RENEWED);
        break;
    case ENTRY_cuGraphExecNodeSetParams:
        add_any_node(wrapped, arguments[0], arguments[2], RENEWED);
        break;
    default:
        break;
    }
}

static bool begins_capture(const struct call *call) {
    return (call->flags & CALL_CAPTURES) && strstr(call->name, "BeginCapture");
}

/* A capture that fails to end takes its graph with it. */
static void follow_capture(const struct wrapped_call *wrapped, struct launches *launches) {
    bool begins = begins_capture(wrapped->call);
    uintptr_t handle = stream_meant(wrapped->arguments[0], wrapped->call->flags);
    if (handle == STREAM_LEGACY || (begins ? wrapped->result != RESULT_SUCCESS
                                           : !strstr(wrapped->call->name, "EndCapture") ||
                                                 !RELAXED_LOAD(launches->progress.open_captures)))
        return;
    struct stream_progress *stream = history_stream(launches, wrapped->thread, handle);
    struct guard guard;
    if (!stream || !guard_begin(&guard))
        return;
    uintptr_t graph = begins ? query_captured_graph(handle) : 0;
    bool goes_on = !begins && wrapped->result != RESULT_SUCCESS && query_is_capturing(handle);
    lock();
    if (begins && wrapped->call->roles[1].role != ROLE_GRAPH)
        graph_end(&model, graph, false);
    if (!begins && !goes_on && wrapped->result != RESULT_SUCCESS)
        graph_end(&model, stream->captured_graph, false);
    if (!goes_on)
        progress_set_captured_graph(&launches->progress, stream, graph);
    guard_end_locked(&guard);
}

/* A list ends before the driver frees its handle, since another thread may be given it at once. */
void graph_before(struct wrapped_call *wrapped) {
    enum role first = wrapped->call->roles[0].role;
    struct launches *launches = begins_capture(wrapped->call) ? history_start() : NULL;
    if (launches && !wrapped->explained) /* while the driver may still be asked about the stream */
        history_stream(launches, wrapped->thread,
                       stream_meant(wrapped->arguments[0], wrapped->call->flags));
    if (!(wrapped->call->flags & CALL_FREES) || (first != ROLE_GRAPH && first != ROLE_EXEC))
        return;
    lock();
    graph_end(&model, wrapped->arguments[0], first == ROLE_EXEC);
    unlock();
}

void graph_after(struct wrapped_call *wrapped) {
    struct launches *launches = history_start();
    if (launches && (wrapped->call->flags & CALL_CAPTURES))
        follow_capture(wrapped, launches);
    else if (launches && wrapped->result == RESULT_SUCCESS)
        follow_build(wrapped);
}
