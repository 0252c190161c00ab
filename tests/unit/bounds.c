/* However long a program runs, the model and the log stay within their limits. */
#include "lib/model/binders.h"
#include "lib/model/contexts.h"
#include "lib/model/primary_refs.h"
#include "lib/model/resources.h"
#include "lib/model/threads.h"
#include "lib/track/binds.h"
#include "lib/track/exit.h"
#include "lib/track/threads.h"
#include "lib/track/uses.h"
#include "tests/unit/fixture.h"

TestSuite(bounds, .init = fixture_init, .fini = fixture_free);

Test(bounds, the_oldest_dead_are_forgotten) {
    struct thread *thread = new_thread();
    struct event made = call_from(thread, "cuStreamCreate", "app", 5).event;
    const uintptr_t contexts = MAX_DEAD_CONTEXTS + 100, streams = 8, last = contexts * 0x1000;
    for (uintptr_t handle = 0x1000; handle <= last; handle += 0x1000) {
        struct resource *added;
        create(thread, handle);
        for (uintptr_t i = 1; i <= streams; i++)
            resource_add(&model, thread_top(thread), HANDLE_STREAM, handle + 16 * i,
                         &(struct inputs){0}, &made, &added);
        destroy(thread, handle);
    }
    cr_assert_eq(HASH_CNT(by_id, model.contexts.by_id), MAX_DEAD_CONTEXTS);
    cr_assert_eq(HASH_COUNT(model.resources.by_handle), MAX_DEAD_RESOURCES + 1);
    cr_assert_null(context_by_handle(&model, 0x1000));
    cr_assert(resource_find(&model, last + 16)->dead);
    unsigned maybe_dead = 0;
    for (size_t i = 0; i < MAYBE_DEAD_SLOTS; i++)
        maybe_dead += model.maybe_dead[i];
    cr_assert_eq(maybe_dead, MAX_DEAD_CONTEXTS + MAX_DEAD_RESOURCES);
}

Test(bounds, a_busy_retain_is_logged_only_if_it_lasts) {
    struct thread *thread = new_thread();
    retain(thread, "app", 1);
    for (int i = 0; i < 10000; i++) {
        retain(thread, "libbusy.so", 1);
        release(thread, "libbusy.so");
    }
    int logged = count_records("retain");
    cr_assert_lt(logged, 100);
    cr_assert_eq(count_records("release"), logged - 1);
    retain(thread, "libbusy.so", 1);
    track_exit(&model, thread, 0);
    cr_assert_eq(count_records("retain"), logged + 1);
}

Test(bounds, references_of_many_threads_can_still_be_given_back) {
    const int threads = 3000;
    for (int i = 0; i < threads; i++) {
        struct thread *thread = new_thread();
        retain(thread, "libtorch.so", 1);
        track_thread_end(&model, thread, 0);
    }
    cr_assert_lt(HASH_COUNT(model.contexts.references), 100);
    struct thread *thread = new_thread();
    for (int i = 0; i < threads; i++)
        release(thread, "libtorch.so");
    cr_assert_eq(count_records("finding"), 0);
    cr_assert_eq(count_records("end"), 1);
}

static void retain_on_new_threads(int threads, int retains, int releases) {
    for (int i = 0; i < threads; i++) {
        struct thread *thread = new_thread();
        for (int j = 0; j < retains; j++)
            retain(thread, "libworker.so", 1);
        for (int j = 0; j < releases; j++)
            release(thread, "libworker.so");
        track_thread_end(&model, thread, 0);
    }
}

Test(bounds, threads_that_each_keep_several_references_do_not_grow_the_ledger) {
    const int threads = 3000, kept = 2;
    retain_on_new_threads(threads, kept + 1, 1);
    const struct reference *reference;
    int records = 0, references = 0;
    for (reference = model.contexts.references; reference; reference = reference->hh.next) {
        records++;
        references += (int)reference->count;
    }
    cr_assert_lt(records, 100);
    cr_assert_eq(references, threads * kept);
    track_exit(&model, NULL, 0);
    cr_assert(strstr(said, "warning[primary-leak]: libworker.so kept 2 references"), "%s", said);
}

/* A release that names no record leaves its retain looking like a leak in the log. */
Test(bounds, a_held_reference_outlasts_the_records_of_balanced_threads) {
    struct thread *thread = new_thread();
    retain(thread, "app", 1);
    double id = number_of(last_record("retain"), "reference");
    retain_on_new_threads(3000, 1, 1);
    release(thread, "app");
    cr_assert_eq(number_of(last_record("release"), "reference"), id);
}

Test(bounds, repeats_are_counted) {
    struct thread *thread = new_thread();
    create(thread, 0x1000);
    for (int i = 0; i <= 100000; i++)
        destroy(thread, 0x1000);
    track_exit(&model, thread, 0);
    cr_assert_eq(count_findings("double-destroy"), 1);
    cr_assert_lt(count_records("repeat"), 200);
    cr_assert_eq(number_of(last_record("repeat"), "count"), 100000);
}

Test(bounds, findings_outlast_other_records) {
    struct thread *thread = new_thread();
    model.log.limit = 16384;
    for (uintptr_t handle = 0x1000; handle < 0x100000; handle += 0x1000) {
        struct lifecycle_call call = call_from(thread, "cuCtxCreate", "app", (unsigned)handle);
        call.handle = handle;
        lifecycle_created(&model, &call, &unknown_identity);
        thread_pop_deep(thread, OP_POP);
        destroy(thread, handle);
    }
    cr_assert_str_eq(text_of(last_record("lost"), "what"), "records");
    destroy(thread, 0xff000);
    cr_assert_eq(count_findings("double-destroy"), 1);
    cr_assert_str_eq(text_of(last_record("context"), "handle"), "0xff000");
    cr_assert_leq(model.log.size, model.log.limit);
}

Test(bounds, trouble_is_told_once) {
    struct thread *thread = new_thread();
    write_trouble = "no space left on device";
    create(thread, 0x1000);
    create(thread, 0x2000);
    cr_assert_str_eq(said, "ctxsan: the log is incomplete from here on: no space left on device\n");
    cr_assert_eq(count_records("lost"), 1);
}

Test(bounds, a_stack_deeper_than_its_shadow_comes_back_whole) {
    struct thread *thread = new_thread();
    const uintptr_t deepest = MAX_SLOTS + 10;
    for (uintptr_t handle = 1; handle <= deepest; handle++)
        thread_push_deep(thread, handle, OP_PUSH);
    cr_assert_eq(thread_top(thread)->handle, deepest);
    for (uintptr_t below = deepest - 1; below; below--) {
        bool unknown = thread_pop_deep(thread, OP_POP);
        cr_assert_eq(unknown, below >= MAX_SLOTS);
        cr_assert(unknown || thread_top(thread)->handle == below);
    }
}

Test(bounds, the_site_cache_keeps_one_epoch_and_drops_older_ones) {
    struct site_cache sites;
    cr_assert(site_cache_init(&sites));
    for (uintptr_t place = 1; place <= 10000; place++)
        site_cache_store(&sites, &(struct site){place, 0x1000, place, 1});
    for (uintptr_t place = 1; place <= 10000; place++)
        cr_assert_eq(site_cache_slot(&sites, place, 0x1000)->bound, place);
    cr_assert_eq(site_cache_slot(&sites, 10000, 0x2000)->place, 0);
    for (uintptr_t epoch = 2; epoch < 100000; epoch++)
        site_cache_store(&sites, &(struct site){epoch, 0x2000, epoch, epoch});
    cr_assert_lt(sites.mask, 4096);
    site_cache_free(&sites);
}

/* Drivers hand out handles at a regular distance, which a weak hash may map onto few slots. */
Test(bounds, few_live_handles_are_mistaken_for_dead_ones) {
    const uintptr_t base = 0x7f0012340000, count = 1000;
    for (uintptr_t stride = 8; stride <= 4096; stride += 8) {
        unsigned mistaken = 0;
        for (uintptr_t i = 0; i < count; i++)
            model_count_dead(&model, base + i * stride, +1);
        for (uintptr_t i = count; i < 2 * count; i++)
            mistaken += model_maybe_dead(&model, base + i * stride);
        for (uintptr_t i = 0; i < count; i++)
            model_count_dead(&model, base + i * stride, -1);
        cr_assert_lt(mistaken, count / 20, "%u at a stride of %zu", mistaken, (size_t)stride);
    }
}

Test(bounds, eight_contexts_seldom_evict_each_other_from_a_threads_cache) {
    struct thread *thread = new_thread();
    const uintptr_t base = 0x55d012340000;
    unsigned evictions = 0;
    for (uintptr_t stride = 16; stride <= 16000; stride += 16) {
        model_advance(&model);
        cr_assert_not(handle_is_checked(&model, thread, base, CHECKED_SOUND));
        for (uintptr_t i = 0; i < 8; i++)
            handle_set_checked(&model, thread, base + i * stride, CHECKED_SOUND);
        for (uintptr_t i = 0; i < 8; i++)
            evictions += !handle_is_checked(&model, thread, base + i * stride, CHECKED_SOUND);
    }
    cr_assert_lt(evictions, 10);
}

Test(bounds, threads_with_one_reused_id_each_keep_their_own_reference) {
    for (int i = 0; i < 2; i++) {
        struct thread *thread = thread_begin(&model, &(struct thread_info){.pthread = 1, .tid = 7});
        retain(thread, "libworker.so", 1);
        track_thread_end(&model, thread, 0);
    }
    cr_assert_eq(number_of(last_record("retain"), "count"), 1);
    track_exit(&model, NULL, 0);
    cr_assert_eq(model.found[SEVERITY_WARNING], 0);
    cr_assert_eq(model.found[SEVERITY_NOTE], 1);
}

Test(bounds, ending_a_context_looks_only_at_the_threads_that_bound_it) {
    struct thread *first = new_thread();
    create(first, 0x1000);
    for (int i = 0; i < 1000; i++)
        track_sync_with_driver(&model, new_thread(), 0x1000);
    struct context *context = create(first, 0x2000);
    struct thread *last = new_thread();
    track_sync_with_driver(&model, last, 0x2000);
    cr_assert_eq(binders_next(&model, context, NULL), first);
    cr_assert_eq(binders_next(&model, context, first), last);
    cr_assert_null(binders_next(&model, context, last));
    destroy(first, 0x2000);
    cr_assert_eq(count_findings("destroy-while-current"), 1);
}

Test(bounds, giving_back_very_many_references_takes_few_records) {
    struct thread *thread = new_thread();
    for (int i = 0; i < 100000; i++)
        retain(thread, "app", 1);
    for (int left = 100000; left--;) {
        release(thread, "app");
        if (left % 10000 == 0 && left < 70000)
            cr_assert_leq(number_of(last_record("release"), "count"), left);
    }
    cr_assert_eq(number_of(last_record("release"), "count"), 0);
    cr_assert_lt(count_records("retain") + count_records("release"), 200);
}
