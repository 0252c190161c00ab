/* Gives the driver a stub in place of each host function, so that a call made inside it is known
 * for what it is. The function's own argument passes unchanged, and a program that asks a graph
 * node for its function gets its own back. */
#include "lib/model/callbacks.h"
#include "shim/host/clock.h"
#include "shim/session/session.h"
#include "shim/wrap/call_site.h"
#include "shim/wrap/wrap.h"

#include <cuda.h>

/* A host function takes one word and a stream callback three. */
typedef void host_function(uintptr_t, uintptr_t, uintptr_t);

static __attribute__((noinline)) void run_host_function(uintptr_t first, uintptr_t second,
                                                        uintptr_t third, int number) {
    const struct callback *callback = callback_at(&model, number);
    struct guard guard;
    if (!local.ready && guard_begin(&guard)) /* gives the driver's thread a record */
        guard_end(&guard);
    struct thread *thread = local.ready;
    if (thread)
        thread->streams.callback = callback;
    ((host_function *)callback->key.function)(first, second, third);
    if (thread)
        thread->streams.callback = NULL;
}

/* Each stub's number is spelt as five digits of base four. */
#define TIMES_4(F, n) F(n##0) F(n##1) F(n##2) F(n##3)
#define TIMES_16(F, n) TIMES_4(F, n##0) TIMES_4(F, n##1) TIMES_4(F, n##2) TIMES_4(F, n##3)
#define TIMES_64(F, n) TIMES_16(F, n##0) TIMES_16(F, n##1) TIMES_16(F, n##2) TIMES_16(F, n##3)
#define TIMES_256(F, n) TIMES_64(F, n##0) TIMES_64(F, n##1) TIMES_64(F, n##2) TIMES_64(F, n##3)
#define EACH_STUB(F) TIMES_256(F, 0) TIMES_256(F, 1) TIMES_256(F, 2) TIMES_256(F, 3)

enum {
#define NUMBER(n) NUMBER_##n,
    EACH_STUB(NUMBER) STUB_COUNT
};
_Static_assert((int)STUB_COUNT == MAX_CALLBACKS, "there is a stub for each entry");

#define STUB(n)                                                                \
    static void stub_##n(uintptr_t first, uintptr_t second, uintptr_t third) { \
        run_host_function(first, second, third, NUMBER_##n);                   \
    }
EACH_STUB(STUB)

#define ADDRESS(n) stub_##n,
static host_function *const stubs[] = {EACH_STUB(ADDRESS)};

/* How a call is given the function, or hands it back. */
enum form {
    FORM_ARGUMENT,
    FORM_HOST_PARAMETERS, /* a CUDA_HOST_NODE_PARAMS */
    FORM_NODE_PARAMETERS  /* a CUgraphNodeParams, which may be of another type of node */
};

static const struct row {
    enum entry entry;
    unsigned argument;
    enum form form;
    enum callback_kind kind;
} rows[] = {
    {ENTRY_cuLaunchHostFunc, 1, FORM_ARGUMENT, CALLBACK_HOST_FUNCTION},
    {ENTRY_cuLaunchHostFunc_ptsz, 1, FORM_ARGUMENT, CALLBACK_HOST_FUNCTION},
    {ENTRY_cuLaunchHostFunc_v2, 1, FORM_ARGUMENT, CALLBACK_HOST_FUNCTION},
    {ENTRY_cuLaunchHostFunc_v2_ptsz, 1, FORM_ARGUMENT, CALLBACK_HOST_FUNCTION},
    {ENTRY_cuStreamAddCallback, 1, FORM_ARGUMENT, CALLBACK_OF_STREAM},
    {ENTRY_cuStreamAddCallback_ptsz, 1, FORM_ARGUMENT, CALLBACK_OF_STREAM},
    {ENTRY_cuUserObjectCreate, 2, FORM_ARGUMENT, CALLBACK_DESTRUCTOR},
    {ENTRY_cuGraphAddHostNode, 4, FORM_HOST_PARAMETERS, CALLBACK_OF_NODE},
    {ENTRY_cuGraphHostNodeSetParams, 1, FORM_HOST_PARAMETERS, CALLBACK_OF_NODE},
    {ENTRY_cuGraphHostNodeGetParams, 1, FORM_HOST_PARAMETERS, CALLBACK_OF_NODE},
    {ENTRY_cuGraphExecHostNodeSetParams, 2, FORM_HOST_PARAMETERS, CALLBACK_OF_NODE},
    {ENTRY_cuGraphAddNode, 4, FORM_NODE_PARAMETERS, CALLBACK_OF_NODE},
    {ENTRY_cuGraphAddNode_v2, 5, FORM_NODE_PARAMETERS, CALLBACK_OF_NODE},
    {ENTRY_cuGraphNodeSetParams, 1, FORM_NODE_PARAMETERS, CALLBACK_OF_NODE},
    {ENTRY_cuGraphNodeGetParams, 1, FORM_NODE_PARAMETERS, CALLBACK_OF_NODE},
    {ENTRY_cuGraphExecNodeSetParams, 2, FORM_NODE_PARAMETERS, CALLBACK_OF_NODE},
};

_Static_assert(sizeof(CUgraphNodeParams) == NODE_PARAMETER_WORDS * sizeof(uintptr_t),
               "a thread has room for a copy");

static const struct row *row_of(enum entry entry) {
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++)
        if (rows[i].entry == entry)
            return &rows[i];
    return NULL;
}

/* NULL if the call has no host function. */
static uintptr_t *function_in(const struct wrapped_call *wrapped, const struct row *row) {
    uintptr_t *argument = &wrapped->arguments[row->argument];
    if (row->form == FORM_ARGUMENT)
        return argument;
    if (row->form == FORM_HOST_PARAMETERS || !*argument)
        return (uintptr_t *)*argument;
    CUgraphNodeParams *node = (CUgraphNodeParams *)*argument;
    return node->type == CU_GRAPH_NODE_TYPE_HOST ? (uintptr_t *)&node->host.fn : NULL;
}

void callback_before(struct wrapped_call *wrapped) {
    const struct row *row = row_of(wrapped->entry);
    const uintptr_t *given =
        row && !(wrapped->call->flags & CALL_QUERY) ? function_in(wrapped, row) : NULL;
    if (!given || !*given)
        return;
    stack_entry bound = call_site_of(wrapped->thread, wrapped->call, wrapped->caller, UNWIND_OFTEN);
    struct guard guard;
    if (!guard_begin_locked(&guard))
        return;
    bool first = !model.callbacks;
    struct event queued = call_site_event(wrapped->thread, wrapped->call, bound, TIME_UNKNOWN);
    int number = callback_add(&model, *given, row->kind, &queued);
    guard_end_locked(&guard);
    if (first) /* the runtime's calls fail in it */
        wrap_watch_get_current();
    if (number == UNKNOWN)
        return;
    if (row->form != FORM_ARGUMENT) { /* the program's own structure may be read-only */
        size_t size = row->form == FORM_NODE_PARAMETERS ? sizeof(CUgraphNodeParams)
                                                        : sizeof(CUDA_HOST_NODE_PARAMS);
        uintptr_t *argument = &wrapped->arguments[row->argument];
        *argument =
            (uintptr_t)memcpy(wrapped->thread->streams.node_parameters, (void *)*argument, size);
    }
    *function_in(wrapped, row) = (uintptr_t)stubs[number];
}

void callback_after(struct wrapped_call *wrapped) {
    const struct row *row = wrapped->call->flags & CALL_QUERY ? row_of(wrapped->entry) : NULL;
    uintptr_t *answer = row && wrapped->result == RESULT_SUCCESS ? function_in(wrapped, row) : NULL;
    for (int number = 0; answer && number < STUB_COUNT; number++)
        if (*answer == (uintptr_t)stubs[number])
            *answer = callback_at(&model, number)->key.function;
}
