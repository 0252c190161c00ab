/* The table of resources: addresses that change hands, also while a context is still ending. */
#include "lib/track/resources.h"
#include "lib/model/contexts.h"
#include "lib/model/event_cache.h"
#include "lib/track/uses.h"
#include "tests/unit/fixture.h"

TestSuite(resources, .init = fixture_init, .fini = fixture_free);

static struct resource *make(struct thread *thread, enum handle_kind kind, uintptr_t handle,
                             size_t size, struct input source) {
    struct inputs inputs = {.count = source.handle != 0, .items = {source}};
    cr_assert(track_made(&model, thread, &(struct call){0}, &inputs,
                         &(struct outputs){.kind = kind, .size = size}, handle, &(struct event){0},
                         UNKNOWN));
    return resource_find(&model, handle);
}

#define MAKE(thread, kind, handle) make(thread, kind, handle, 0, (struct input){0})
#define ALLOCATE(thread, start, size) make(thread, HANDLE_MEMORY, start, size, (struct input){0})

static struct lifecycle_call begin_destroy(struct thread *thread, uintptr_t handle) {
    struct lifecycle_call call = call_from(thread, "cuCtxDestroy", "app", 2);
    call.handle = handle;
    lifecycle_before_destroy(&model, &call, BY_DESTROY);
    return call;
}

Test(resources, a_function_at_the_address_of_another_contexts_is_new) {
    struct thread *one = new_thread(), *two = new_thread();
    struct inputs first = {.count = 1, .items = {{HANDLE_MODULE, 0x2000}}};
    struct inputs second = {.count = 1, .items = {{HANDLE_MODULE, 0x4000}}};
    create(one, 0x1000);
    create(two, 0x3000);
    MAKE(one, HANDLE_MODULE, 0x2000);
    MAKE(two, HANDLE_MODULE, 0x4000);
    make(one, HANDLE_FUNCTION, 0x5000, 0, first.items[0]);
    cr_assert(resource_is_known(&model, thread_top(two), HANDLE_FUNCTION, 0x5000, &first));

    struct lifecycle_call call = begin_destroy(one, 0x1000);
    cr_assert_not(resource_is_known(&model, thread_top(two), HANDLE_FUNCTION, 0x5000, &second));
    make(two, HANDLE_FUNCTION, 0x5000, 0, second.items[0]);
    lifecycle_after_destroy(&model, &call, BY_DESTROY);
    cr_assert_not(resource_find(&model, 0x5000)->dead);
}

Test(resources, what_is_handed_out_during_a_destroy_does_not_die_of_it) {
    struct thread *one = new_thread(), *two = new_thread();
    create(one, 0x1000);
    create(two, 0x3000);
    MAKE(one, HANDLE_FUNCTION, 0x5000);
    MAKE(one, HANDLE_FUNCTION, 0x6000);
    ALLOCATE(one, 0x100000, 0x1000);
    MAKE(two, HANDLE_LIBRARY, 0x7000);

    struct lifecycle_call call = begin_destroy(one, 0x1000);
    make(two, HANDLE_KERNEL, 0x5000, 0, (struct input){HANDLE_LIBRARY, 0x7000});
    track_handed_out(&model, two, 0x6000);
    ALLOCATE(two, 0x100800, 0x1000);
    lifecycle_after_destroy(&model, &call, BY_DESTROY);
    cr_assert_not(model_maybe_dead(&model, 0x5000));
    cr_assert_not(model_maybe_dead(&model, 0x6000));
    cr_assert_null(resource_find_dead_memory(&model, 0x100800));
}

Test(resources, a_dead_allocation_gives_way_and_keeps_the_rest) {
    struct thread *thread = new_thread();
    const uintptr_t start = 1UL << 40, mebibyte = 1 << 20;
    create(thread, 0x1000);
    ALLOCATE(thread, start, 64 * mebibyte);
    cr_assert_not(resource_memory_maybe_dead(&model, start));
    destroy(thread, 0x1000);
    create(thread, 0x3000);
    ALLOCATE(thread, start, 4 * mebibyte);
    resources_revive_memory(&model, start + 60 * mebibyte, 8 * mebibyte);
    for (uintptr_t offset = 0; offset < 70 * mebibyte; offset += mebibyte) {
        bool dead = offset >= 4 * mebibyte && offset < 60 * mebibyte;
        cr_assert_eq(resource_find_dead_memory(&model, start + offset) != NULL, dead);
        cr_assert_eq(resource_memory_maybe_dead(&model, start + offset), dead);
    }
    cr_assert_eq(resource_find_dead_memory(&model, start + 5 * mebibyte)->handle, start);
    resources_revive_memory(&model, start + 5 * mebibyte, 0);
    cr_assert_eq(model.dead_allocations, 0);
}

static unsigned height(const struct resource *node) {
    if (!node)
        return 0;
    unsigned lower = height(node->lower), higher = height(node->higher);
    return 1 + (lower > higher ? lower : higher);
}

Test(resources, every_one_of_many_allocations_is_found_in_few_steps) {
    struct thread *thread = new_thread();
    const uintptr_t count = 5 * (uintptr_t)MAX_DEAD_RESOURCES, start = 1UL << 40;
    create(thread, 0x1000);
    for (uintptr_t i = 0; i < count; i++)
        ALLOCATE(thread, start + i * 512, 256);
    for (uintptr_t i = 1; i < count; i += 3)
        resources_finish_free(&model, resource_free(&model, resource_find(&model, start + i * 512)),
                              false);
    destroy(thread, 0x1000);
    for (uintptr_t i = 0; i < count; i++) {
        cr_assert_eq(resource_find_dead_memory(&model, start + i * 512 + 255) != NULL, i % 3 != 1);
        cr_assert_null(resource_find_dead_memory(&model, start + i * 512 + 256));
    }
    cr_assert_lt(height(model.resources.by_address), 64);
}

Test(resources, an_unload_takes_only_that_librarys_functions) {
    struct thread *thread = new_thread();
    create(thread, 0x1000);
    for (uintptr_t library = 0x2000; library <= 0x3000; library += 0x1000) {
        MAKE(thread, HANDLE_LIBRARY, library);
        make(thread, HANDLE_KERNEL, library + 16, 0, (struct input){HANDLE_LIBRARY, library});
        make(thread, HANDLE_FUNCTION, library + 32, 0, (struct input){HANDLE_KERNEL, library + 16});
    }
    make(thread, HANDLE_FUNCTION, 0x4000, 0, (struct input){HANDLE_KERNEL, 0xbad0});
    resources_finish_free(&model, resources_unload_library(&model, 0x2000), true);
    cr_assert(resource_find(&model, 0x2020) && resource_find(&model, 0x4000));
    resources_finish_free(&model, resources_unload_library(&model, 0x2000), false);
    cr_assert_null(resource_find(&model, 0x2010));
    cr_assert_null(resource_find(&model, 0x2020));
    cr_assert_null(resource_find(&model, 0x4000), "its library was not seen, and may be this one");
    cr_assert_not_null(resource_find(&model, 0x3020));
}

Test(resources, a_thread_destroys_anothers_event_without_the_lock) {
    static const struct call event_create = {.name = "cuEventCreate"};
    struct thread *one = new_thread(), *two = new_thread();
    create(one, 0x1000);
    cr_assert(event_cache_add(&model, one, 0x2000, &event_create, 0));
    cr_assert(event_cache_add(&model, two, 0x2010, &event_create, 0));
    cr_assert(event_cache_remove(two, 0x2000));
    event_cache_restore(two, 0x2000);
    destroy(one, 0x1000);
    cr_assert_eq(resource_find(&model, 0x2000)->made.who.tid, one->who.tid);
}

static bool launch_is_a_fault(struct thread *thread, uintptr_t function, const char *library) {
    struct inputs inputs = {.count = 1, .items = {{HANDLE_FUNCTION, function}}};
    struct event event = call_from(thread, "cuLaunchKernel", library, 9).event;
    return uses_check(&model, thread, &(struct call){0}, &inputs, &event);
}

Test(resources, cufft_may_have_a_private_function_at_a_dead_ones_address) {
    struct thread *thread = new_thread();
    create(thread, 0x1000);
    MAKE(thread, HANDLE_FUNCTION, 0x5000);
    destroy(thread, 0x1000);
    cr_assert(launch_is_a_fault(thread, 0x5000, "app"));
    cr_assert_not(launch_is_a_fault(thread, 0x5000, "libcufft.so.12"));
}

Test(resources, a_texture_of_another_contexts_array_is_explained) {
    struct thread *thread = new_thread();
    create(thread, 0x1000);
    MAKE(thread, HANDLE_ARRAY, 0x2000);
    struct failure failure = {.call = &(struct call){0},
                              .inputs = {.count = 1, .items = {{HANDLE_ARRAY, 0x2000}}},
                              .result = RESULT_PEER_ACCESS_NOT_ENABLED,
                              .event = call_from(thread, "cuTexObjectCreate", "app", 9).event};
    cr_assert_not(track_resource_failure(&model, thread, &failure));
    create(thread, 0x3000);
    cr_assert(track_resource_failure(&model, thread, &failure));
    cr_assert_eq(count_findings("wrong-context"), 1);
}
