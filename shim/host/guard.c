#include "shim/host/guard.h"

#include "shim/driver/driver.h"
#include "shim/session/session.h"
#include "shim/unwind/unwind.h"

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
static pthread_key_t exit_key;
static bool has_exit_key;

/* The flag spans the whole time, since a signal handler that calls exit or CUDA goes by it. */
void lock(void) {
    local.locked = true;
    atomic_signal_fence(memory_order_seq_cst);
    pthread_mutex_lock(&mutex);
}

void unlock(void) {
    pthread_mutex_unlock(&mutex);
    atomic_signal_fence(memory_order_seq_cst);
    local.locked = false;
}

struct thread_info guard_thread_info(void) {
    struct thread_info who = {.pthread = pthread_self(), .tid = (int)syscall(SYS_gettid)};
    prctl(PR_GET_NAME, who.name);
    return who;
}

/* Other keys' destructors may still pop or destroy, so let two rounds of them go first.
 * ThreadSanitizer takes the thread down in the fourth. */
static void at_thread_exit(void *value) {
    if (++local.exit_rounds < 3) {
        pthread_setspecific(exit_key, value);
        return;
    }
    struct guard guard;
    if (!local.self || !guard_enter(&guard))
        return;
    struct thread_info who = guard_thread_info();
    lock();
    local.self->who = who;
    thread_end(&model, local.self, clock_now());
    local.self = NULL;
    guard_end_locked(&guard);
}

void guard_init(void) {
    has_exit_key = !pthread_key_create(&exit_key, at_thread_exit);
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

static struct thread *add_thread(void) {
    if (!driver_attach())
        return NULL;
    session_start();
    struct thread_info who = guard_thread_info();
    lock();
    struct thread *thread = thread_begin(&model, &who);
    unlock();
    if (thread && has_exit_key)
        pthread_setspecific(exit_key, thread);
    return thread;
}

bool guard_begin(struct guard *guard) {
    if (!guard_enter(guard))
        return false;
    if (!local.self)
        guard->thread = local.self = add_thread();
    if (!local.self)
        guard_end(guard);
    return local.self;
}

void guard_end(struct guard *guard) {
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

bool guard_begin_locked(struct guard *guard) {
    if (!guard_begin(guard))
        return false;
    lock();
    return true;
}

void guard_end_locked(struct guard *guard) {
    unlock();
    guard_end(guard);
}
