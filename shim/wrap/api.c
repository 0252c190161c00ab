/* What a program may call on purpose. shim/ctxsan.h describes each function, and finds it by name.
 * None of them opens the log: a process that never calls CUDA leaves no trace. */
#include "lib/findings/findings.h"
#include "lib/model/binders.h"
#include "lib/model/contexts.h"
#include "lib/model/failure_history.h"
#include "lib/model/shadow_stack.h"
#include "lib/track/captures.h"
#include "lib/track/exit.h"
#include "shim/host/load_order.h"
#include "shim/host/output.h"
#include "shim/session/current_labels.h"
#include "shim/session/log_file.h"
#include "shim/session/session.h"
#include "shim/wrap/borrow.h"
#include "shim/wrap/wrap.h"

#include <pthread.h>
#include <stdio.h>

#define API __attribute__((visibility("default")))

int wrapped_synchronize(void) __asm__("cuCtxSynchronize");

/* False in a signal handler that has interrupted the shim. */
static bool begin(struct guard *guard) {
    if (!guard_enter(guard))
        return false;
    session_set_up();
    lock();
    return true;
}

static struct model *open_model(void) {
    return session_is_open() ? &model : NULL;
}

__attribute__((constructor)) static void warn_if_late(void) {
    struct guard guard;
    if (load_order_is_first() || !begin(&guard))
        return;
    output_complain(NULL, "libctxsan.so was loaded after the program started, so it can see "
                          "nothing; start the program with `ctxsan run --`");
    guard_end_locked(&guard);
}

API int ctxsan_active(void) {
    return load_order_is_first();
}

static pthread_key_t exit_key;
static bool has_exit_key;

static void at_thread_exit(void *unused) {
    (void)unused;
    struct guard guard;
    if (!begin(&guard))
        return;
    current_labels_end_thread();
    guard_end_locked(&guard);
}

static void make_exit_key(void) {
    has_exit_key = !pthread_key_create(&exit_key, at_thread_exit);
}

/* Ends the guard. Setting a key may allocate, so it is done without the lock. */
static void end_thread_push(struct guard *guard) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    unlock();
    pthread_once(&once, make_exit_key);
    if (has_exit_key)
        pthread_setspecific(exit_key, &exit_key);
    guard_end(guard);
}

static void pop(enum label_scope scope) {
    struct guard guard;
    if (!begin(&guard))
        return;
    current_labels_pop(open_model(), scope);
    guard_end_locked(&guard);
}

API void ctxsan_label_push(const char *text) {
    struct guard guard;
    if (!begin(&guard))
        return;
    current_labels_push(open_model(), SCOPE_PROCESS, text ? text : "");
    guard_end_locked(&guard);
}

API void ctxsan_label_pop(void) {
    pop(SCOPE_PROCESS);
}

API void ctxsan_thread_label_push(const char *text) {
    struct guard guard;
    if (!begin(&guard))
        return;
    current_labels_push(open_model(), SCOPE_THREAD, text ? text : "");
    end_thread_push(&guard);
}

API void ctxsan_thread_label_pop(void) {
    pop(SCOPE_THREAD);
}

/* Adds those that it knows, and returns whether that was all. */
static bool parse_checks(const char *list, check_set *set) {
    bool known = true;
    do {
        char name[64];
        enum check check;
        list += strspn(list, ", ");
        size_t length = strcspn(list, ", ");
        snprintf(name, sizeof name, "%.*s", (int)(length < sizeof name ? length : sizeof name),
                 list);
        if (!strcmp(name, "*"))
            *set = ~(check_set)0;
        else if (check_from_name(name, &check))
            *set |= (check_set)1 << check;
        else
            known = false;
        list += length;
    } while (list[strspn(list, ", ")]);
    return known;
}

API int ctxsan_ignore_push(const char *list) {
    struct guard guard;
    check_set set = 0;
    if (!begin(&guard))
        return 0;
    bool known = parse_checks(list ? list : "", &set);
    current_labels_ignore(open_model(), set);
    end_thread_push(&guard);
    return known ? 0 : -1;
}

API void ctxsan_ignore_pop(void) {
    pop(SCOPE_IGNORED);
}

API unsigned long ctxsan_finding_count(void) {
    struct guard guard;
    if (!begin(&guard))
        return 0;
    unsigned long count = open_model() ? model.stories : 0;
    guard_end_locked(&guard);
    return count;
}

API unsigned long ctxsan_faulty_calls(void) {
    struct guard guard;
    unsigned long count = 0;
    if (!begin(&guard))
        return 0;
    if (open_model()) /* a thread's record, and its count, outlive it */
        FOR_EACH_THREAD (&model, thread)
            count += thread->findings;
    guard_end_locked(&guard);
    return count;
}

API unsigned ctxsan_open_captures(void) {
    struct guard guard;
    if (!begin(&guard))
        return 0;
    unsigned count = open_model() ? captures_open(&model) : 0;
    guard_end_locked(&guard);
    return count;
}

/* Waiting would break a capture, and be a fault of its own under a context that has ended. */
static bool may_wait(const struct context *context) {
    return context && context->state == CONTEXT_ALIVE && context->worked && !model.inherited &&
           !captures_open(&model);
}

static bool is_unproved(const struct stream_progress *stream) {
    return RELAXED_LOAD(stream->latest) >= progress_proved(stream);
}

static bool has_unproved_launches(const struct stream_progress *home) {
    const struct stream_progress *stream;
    DL_FOREACH (home->streams, stream)
        if (is_unproved(stream))
            return true;
    return is_unproved(home);
}

/* A created context that another thread uses is that thread's to wait for. */
static bool may_borrow(struct context *context, const struct thread *self) {
    if (!borrow_is_possible(context))
        return false;
    if (context->kind == CONTEXT_PRIMARY)
        return context->handle;
    FOR_EACH_BINDER (&model, context, thread)
        if (thread != self && thread->live)
            return false;
    return !context->adopted;
}

/* Borrows the first context after `*id` that needs a wait, and gives its handle, or 0. A green
 * context may be current on one thread only, so its primary stands for it. */
static uintptr_t next_to_wait_for(uint32_t *id, uint32_t *borrowed) {
    struct guard guard;
    if (!begin(&guard))
        return 0;
    struct context *chosen = NULL;
    uint32_t after = *id;
    struct launches *launches = open_model() && !model.shut_down ? model.launches : NULL;
    const struct stream_progress *home;
    DL_FOREACH (launches ? launches->progress.homes : NULL, home) {
        uint32_t own = RELAXED_LOAD(home->context);
        if (own <= after || (chosen && own > *id) || !has_unproved_launches(home))
            continue;
        struct context *context = context_resource_owner(&model, context_by_id(&model, own));
        if (may_wait(context) && may_borrow(context, guard.thread)) {
            chosen = context;
            *id = own;
        }
    }
    uintptr_t handle = chosen ? chosen->handle : 0;
    *borrowed = handle ? borrow_begin(chosen) : 0;
    guard_end_locked(&guard);
    return handle;
}

/* The model hears only of the wait: a push or pop of ours must never be blamed for anything. Older
 * drivers lack the call that takes a context, but it describes what these three do. */
static int wait_for(uintptr_t handle, struct caller caller) {
    const enum entry entry = ENTRY_cuCtxSynchronize_v2;
    struct wrapped_call wait = {
        .call = &entries[entry], .thread = wrap_thread(), .caller = caller, .arguments = &handle};
    uintptr_t popped;
    if (!wait.thread || DRIVER_AS(ENTRY_cuCtxPushCurrent_v2, uintptr_t)(handle))
        return RESULT_SUCCESS;
    wait_before(&wait);
    history_before_wait(&wait.ticket, wait.thread, entry, &handle);
    wait.result = DRIVER_AS(ENTRY_cuCtxSynchronize, void)();
    if (wait.result == RESULT_SUCCESS && wait.ticket.wait.stream)
        wait.result = history_after_wait(&wait.ticket, entry, &handle);
    wait_after(&wait);
    DRIVER_AS(ENTRY_cuCtxPopCurrent_v2, uintptr_t *)(&popped);
    if (!result_is_sticky(wait.result))
        return RESULT_SUCCESS;
    wrap_failed(ENTRY_cuCtxSynchronize, handle, caller, wait.result, false);
    return wait.result;
}

API int ctxsan_synchronize(void) {
    struct guard guard;
    if (!begin(&guard))
        return 0;
    struct context *current = guard.thread && thread_depth(guard.thread)
                                  ? context_of_slot(&model, thread_top(guard.thread))
                                  : NULL;
    uint32_t id = 0, borrowed = may_wait(current) ? borrow_begin(current) : 0;
    guard_end_locked(&guard);
    int result = borrowed ? wrapped_synchronize() : RESULT_SUCCESS;
    borrow_end(borrowed);
    for (uintptr_t handle;
         result == RESULT_SUCCESS && (handle = next_to_wait_for(&id, &borrowed));) {
        result = wait_for(handle, CALLER);
        borrow_end(borrowed);
    }
    return result;
}

API const char *ctxsan_flush(void) {
    struct guard guard;
    const char *path = NULL;
    if (!begin(&guard))
        return NULL;
    if (open_model()) {
        track_catch_up(&model);
        findings_flush(&model);
        failure_history_flush(&model);
        path = log_file_path();
    }
    guard_end_locked(&guard);
    return path;
}

API void ctxsan_print_to(int descriptor) {
    struct guard guard;
    if (!begin(&guard))
        return;
    output_use(descriptor);
    guard_end_locked(&guard);
}
