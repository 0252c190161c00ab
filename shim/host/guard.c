#include "shim/host/guard.h"

#include "lib/model/invariants.h"
#include "lib/model/shadow_stack.h"
#include "shim/host/settings.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

__thread struct local local;
struct model model;

static _Alignas(64) pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

/* The flag spans the whole time, since a signal handler that calls exit or CUDA goes by it. */
void lock(void) {
    local.locked = true;
    atomic_signal_fence(memory_order_seq_cst);
    pthread_mutex_lock(&mutex);
}

#ifdef WITH_INVARIANTS
/* A large model is checked less often, so that the cost of a call stays flat. A thread
 * with no record may be a forked child's, which still has the parent's model, perhaps half changed.
 */
static void check_invariants(void) {
    static size_t skipped;
    if (local.self && !skipped--)
        skipped = model_check_invariants(&model) / 16;
}
#else
static void check_invariants(void) {}
#endif

void unlock(void) {
    check_invariants();
    pthread_mutex_unlock(&mutex);
    atomic_signal_fence(memory_order_seq_cst);
    local.locked = false;
}

struct thread_info guard_thread_info(void) {
    struct thread_info who = {.pthread = pthread_self(), .tid = (int)syscall(SYS_gettid)};
    prctl(PR_GET_NAME, who.name);
    return who;
}

void guard_reset_after_fork(void) {
    local.self = NULL;
    local.locked = false;
    pthread_mutex_init(&mutex, NULL);
}

bool guard_enter(struct guard *guard) {
    if (local.inside || local.locked)
        return false;
    local.inside = true;
    local.hot = local.ready = NULL;
    guard->saved_errno = errno;
    guard->thread = local.self;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &guard->cancel_state);
    return true;
}

static void (*_Atomic after_error)(const struct cited *cited);

void guard_after_error(void (*function)(const struct cited *cited)) {
    after_error = function;
}

void guard_end(struct guard *guard) {
    if (local.saw_error && local.self && after_error)
        after_error(&local.self->cited);
    if (local.self)
        status_show_current(&local.self->status, RELAXED_LOAD(thread_top(local.self)->bound));
    bool stop = local.saw_error && model.options->on_error != ON_ERROR_CONTINUE;
    local.saw_error = local.inside = false;
    local.ready = local.self;
    local.hot = local.self && settings_are_plain() ? local.self : NULL;
    if (stop && model.options->on_error == ON_ERROR_ABORT)
        abort();
    if (stop)
        raise(SIGTRAP);
    errno = guard->saved_errno;
    pthread_setcancelstate(guard->cancel_state, NULL);
}

void guard_end_locked(struct guard *guard) {
    unlock();
    guard_end(guard);
}
