/* Wrappers on different threads may return in another order than the driver took their calls.
 * Real threads meet these orders by chance; here they are played out one by one. */
#include "lib/model/contexts.h"
#include "lib/model/event_cache.h"
#include "lib/model/resources.h"
#include "lib/track/primary.h"
#include "lib/track/resources.h"
#include "tests/unit/fixture.h"

TestSuite(orderings, .init = fixture_init, .fini = fixture_free);

Test(orderings, address_is_reused_before_the_destroy_returns) {
    struct thread *one = new_thread(), *two = new_thread();
    struct context *old = create(one, 0x1000);
    struct lifecycle_call call = call_from(one, "cuCtxDestroy", "app", 2);
    call.handle = 0x1000;
    lifecycle_before_destroy(&model, &call, BY_DESTROY);
    struct context *fresh = create(two, 0x1000);
    lifecycle_after_destroy(&model, &call, BY_DESTROY);

    cr_assert(context_has_ended(old));
    cr_assert_eq(context_by_handle(&model, 0x1000), fresh);
    cr_assert_eq(fresh->state, CONTEXT_ALIVE);
    cr_assert_not(model_maybe_dead(&model, 0x1000));
    cr_assert_eq(thread_depth(one), 0);
    cr_assert_eq(thread_depth(two), 1);
}

Test(orderings, refused_destroy_leaves_the_context_alive) {
    struct thread *thread = new_thread();
    struct context *context = create(thread, 0x1000);
    struct lifecycle_call call = call_from(thread, "cuCtxDestroy", "app", 2);
    call.handle = 0x1000;
    lifecycle_before_destroy(&model, &call, BY_DESTROY);
    call.result = RESULT_INVALID_VALUE;
    lifecycle_after_destroy(&model, &call, BY_DESTROY);
    cr_assert_eq(context->state, CONTEXT_ALIVE);
    cr_assert_eq(count_records("end"), 0);
}

/* The last release overlaps a retain, which gets the primary with `driver_id`. */
static void overlap(int64_t driver_id, bool release_returns_first) {
    struct thread *one = new_thread(), *two = new_thread();
    retain(one, "app", 1);
    struct lifecycle_call giving = call_from(one, "cuDevicePrimaryCtxRelease", "app", 4);
    struct lifecycle_call taking = call_from(two, "cuDevicePrimaryCtxRetain", "app", 3);
    taking.handle = PRIMARY;
    primary_before_release(&model, &giving);
    primary_before_retain(&model, &taking);
    if (release_returns_first)
        primary_after_release(&model, &giving);
    primary_after_retain(&model, &taking, driver_id);
    if (!release_returns_first)
        primary_after_release(&model, &giving);

    cr_assert_eq(count_records("context"), driver_id);
    cr_assert_eq(count_records("end"), driver_id - 1);
    cr_assert_eq(primary_if_active(&model.devices[0])->identity.driver_id, driver_id);
    cr_assert_eq(model.devices[0].count, 1);
    release(two, "app");
    cr_assert_null(primary_if_active(&model.devices[0]));
    cr_assert_eq(count_records("finding"), 0);
}

Test(orderings, retain_keeps_the_primary_and_returns_last) {
    overlap(1, true);
}

Test(orderings, retain_keeps_the_primary_and_returns_first) {
    overlap(1, false);
}

Test(orderings, retain_revives_the_primary_and_returns_last) {
    overlap(2, true);
}

Test(orderings, retain_revives_the_primary_and_returns_first) {
    overlap(2, false);
}

static const struct call event_create = {.name = "cuEventCreate"};

Test(orderings, another_thread_destroys_a_recent_event) {
    struct thread *one = new_thread(), *two = new_thread();
    create(one, 0x1000);
    cr_assert(event_cache_add(&model, one, 0x2000, &event_create, 0));
    cr_assert_not(event_cache_remove(two, 0x2000));
    resources_finish_free(
        &model, track_before_free(&model, &(struct call){.roles = {{0, ROLE_EVENT}}}, 0x2000),
        false);
    destroy(one, 0x1000);
    cr_assert_null(resource_find(&model, 0x2000));
}

Test(orderings, a_recent_event_dies_with_its_context) {
    struct thread *thread = new_thread();
    uint32_t id = create(thread, 0x1000)->id;
    cr_assert(event_cache_add(&model, thread, 0x2000, &event_create, 0));
    destroy(thread, 0x1000);
    const struct resource *event = resource_find(&model, 0x2000);
    cr_assert(event && event->dead && event->context == id);
    cr_assert_not(event_cache_add(&model, thread, 0x2000, &event_create, 0),
                  "a new event at its address must replace it in the table");
}

Test(orderings, a_thread_that_vanished_holds_nothing) {
    struct thread *one = new_thread(), *two = new_thread();
    create(one, 0x1000);
    one->who.tid = -1;
    destroy(two, 0x1000);
    cr_assert_eq(count_findings("destroy-while-current"), 0);
    cr_assert_not(one->live);
}

Test(orderings, an_events_address_is_reused_before_the_destroy_returns) {
    struct thread *two = new_thread(), *one = new_thread(), *three = new_thread();
    create(one, 0x1000);
    create(two, 0x3000);
    create(three, 0x5000);
    cr_assert(event_cache_add(&model, one, 0x2000, &event_create, 0));
    cr_assert(event_cache_add(&model, one, 0x2010, &event_create, 0));
    struct lifecycle_call call = call_from(one, "cuCtxDestroy", "app", 2);
    call.handle = 0x1000;
    lifecycle_before_destroy(&model, &call, BY_DESTROY);
    cr_assert(event_cache_add(&model, two, 0x2000, &event_create, 0));
    cr_assert(event_cache_add(&model, three, 0x2010, &event_create, 0));
    lifecycle_after_destroy(&model, &call, BY_DESTROY);
    cr_assert_not(resource_find(&model, 0x2000)->dead);
    cr_assert_not(resource_find(&model, 0x2010)->dead);
}

Test(orderings, a_green_context_revives_the_primary_during_its_last_release) {
    struct thread *one = new_thread(), *two = new_thread();
    retain(one, "app", 1);
    struct lifecycle_call giving = call_from(one, "cuDevicePrimaryCtxRelease", "app", 4);
    struct lifecycle_call green = call_from(two, "cuGreenCtxCreate", "app", 6);
    primary_before_release(&model, &giving);
    uint32_t primary = primary_add_green(&model, &green);
    primary_after_release(&model, &giving);
    retain(two, "app", 2);
    cr_assert_eq(context_by_id(&model, primary)->state, CONTEXT_ALIVE);
    cr_assert_eq(context_by_id(&model, primary)->identity.driver_id, 2);
}

Test(orderings, two_creations_overlap_and_pass_the_limit_together) {
    struct lifecycle_call calls[] = {call_from(new_thread(), "cuCtxCreate", "app", 1),
                                     call_from(new_thread(), "cuCtxCreate", "app", 1)};
    options.max_contexts = 1;
    for (int i = 0; i < 2; i++)
        lifecycle_before_create(&model, &calls[i]);
    for (int i = 0; i < 2; i++) {
        cr_assert_eq(count_findings("rule-violation"), 0);
        calls[i].handle = 0x1000 << i;
        lifecycle_created(&model, &calls[i], &unknown_identity);
    }
    cr_assert_eq(count_findings("rule-violation"), 1);
}
