/* Calls that the stand-in driver lacks. */
#include "lib/model/contexts.h"
#include "lib/model/resources.h"
#include "lib/track/failures.h"
#include "lib/track/uses.h"
#include "tests/unit/fixture.h"

TestSuite(calls, .init = fixture_init, .fini = fixture_free);

static uint32_t owner_of_graph(struct thread *thread, const struct call *call) {
    struct inputs inputs;
    struct resource *graph;
    call_inputs(call, (const uintptr_t[]){LAST_DEFAULT_STREAM}, &inputs);
    resource_add(&model, thread_top(thread), HANDLE_GRAPH, 0x2000, &inputs, &(struct event){0},
                 &graph);
    return graph->context;
}

Test(calls, a_graph_captured_from_a_default_stream_is_the_current_contexts) {
    struct thread *thread = new_thread();
    uint32_t id = create(thread, 0x1000)->id;
    cr_assert_eq(owner_of_graph(thread, &(struct call){.roles = {{0, ROLE_STREAM}}}), id);
    cr_assert_eq(owner_of_graph(thread, &(struct call){0}), 0);
}

Test(calls, peer_access_needs_a_current_context) {
    static const struct call enable = {.name = "cuCtxEnablePeerAccess",
                                       .roles = {{0, ROLE_CONTEXT}}};
    struct thread *thread = new_thread();
    struct failure failure = {.call = &enable,
                              .result = RESULT_INVALID_CONTEXT,
                              .about_work = true,
                              .event = call_from(thread, "cuCtxEnablePeerAccess", "app", 7).event};
    create(new_thread(), 0x1000);
    call_inputs(&enable, (const uintptr_t[]){0xbad0}, &failure.inputs);
    failure_explain(&model, thread, &failure);
    cr_assert_eq(count_findings("no-context"), 0);
    call_inputs(&enable, (const uintptr_t[]){0x1000}, &failure.inputs);
    failure_explain(&model, thread, &failure);
    cr_assert_eq(count_findings("no-context"), 1);
}

Test(calls, a_peer_copy_is_work_in_both_contexts) {
    static const struct call copy = {.flags = CALL_WORK | CALL_RUNS | CALL_PEER,
                                     .roles = {{0, ROLE_CONTEXT}, {1, ROLE_CONTEXT}}};
    struct thread *thread = new_thread();
    struct context *first = create(thread, 0x1000), *second = create(thread, 0x3000);
    struct inputs inputs;
    create(thread, 0x5000);
    for (uintptr_t target = 0x1000; target <= 0x3000; target += 0x2000) {
        call_inputs(&copy, (const uintptr_t[]){target, 0x5000}, &inputs);
        if (!uses_are_clear(&model, thread, &copy, &inputs))
            uses_check(&model, thread, &copy, &inputs, NULL);
    }
    cr_assert(first->worked && second->worked);
}
