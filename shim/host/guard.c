#include "shim/visit.h"

#include "shim/capture.h"
#include "shim/driver.h"
#include "shim/session.h"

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

struct actor visit_actor(void) {
    struct actor actor = {.pthread = pthread_self(), .tid = (int)syscall(SYS_gettid)};
    prctl(PR_GET_NAME, actor.name);
    return actor;
}

/* Other keys' destructors may still pop or destroy, so let two rounds of them go first.
 * ThreadSanitizer takes the thread down in the fourth. */
static void at_thread_exit(void *value) {
    if (++local.exit_rounds < 3) {
        pthread_setspecific(exit_key, value);
        return;
    }
    struct visit visit;
    if (!local.self || !visit_enter(&visit))
        return;
    struct actor actor = visit_actor();
    lock();
    local.self->actor = actor;
    thread_end(&model, local.self, session_now());
    local.self = NULL;
    visit_end_locked(&visit);
}

void visit_init(void) {
    has_exit_key = !pthread_key_create(&exit_key, at_thread_exit);
}

void visit_reset_after_fork(void) {
    local.self = NULL;
    local.locked = false;
    pthread_mutex_init(&mutex, NULL);
}

bool visit_enter(struct visit *visit) {
    if (local.inside || local.locked)
        return false;
    local.inside = true;
    local.hot = local.ready = NULL;
    visit->saved_errno = errno;
    visit->thread = local.self;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &visit->cancel_state);
    return true;
}

static struct thread *add_thread(void) {
    if (!driver_attach())
        return NULL;
    session_start();
    struct actor actor = visit_actor();
    lock();
    struct thread *thread = thread_begin(&model, &actor);
    unlock();
    if (thread && has_exit_key)
        pthread_setspecific(exit_key, thread);
    return thread;
}

bool visit_begin(struct visit *visit) {
    if (!visit_enter(visit))
        return false;
    if (!local.self)
        visit->thread = local.self = add_thread();
    if (!local.self)
        visit_end(visit);
    return local.self;
}

void visit_end(struct visit *visit) {
    bool stop = local.saw_error && model.options->on_error != ON_ERROR_CONTINUE;
    local.saw_error = local.inside = false;
    local.ready = local.self;
    local.hot = local.self && capture_is_plain() ? local.self : NULL;
    if (stop && model.options->on_error == ON_ERROR_ABORT)
        abort();
    if (stop)
        raise(SIGTRAP);
    errno = visit->saved_errno;
    pthread_setcancelstate(visit->cancel_state, NULL);
}

bool visit_begin_locked(struct visit *visit) {
    if (!visit_begin(visit))
        return false;
    lock();
    return true;
}

void visit_end_locked(struct visit *visit) {
    unlock();
    visit_end(visit);
}
