#include "shim/session/session.h"

#include "lib/model/status.h"
#include "lib/model/threads.h"
#include "lib/track/exit.h"
#include "lib/track/threads.h"
#include "shim/driver/driver.h"
#include "shim/host/clock.h"
#include "shim/host/dl_error.h"
#include "shim/host/output.h"
#include "shim/host/rough_clock.h"
#include "shim/host/settings.h"
#include "shim/session/current_labels.h"
#include "shim/session/header.h"
#include "shim/session/log_file.h"
#include "shim/session/status_file.h"
#include "shim/session/user_settings.h"
#include "shim/unwind/function_names.h"
#include "shim/unwind/go.h"
#include "shim/unwind/unwind.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static _Atomic bool started;
static pthread_key_t exit_key;
static bool has_exit_key;
static void (*_Atomic reset_in_child)(void);
static struct stacks stacks;
static char log_buffer[LOG_LINE_SIZE];

/* What a forked child knows of its parent. */
static struct {
    bool forked;
    struct event init, fork;
} from_parent;

static bool look_at_thread(struct thread_info *who) {
    if (!log_file_is_ours()) /* the tids are the parent's */
        return true;
    if (syscall(SYS_tgkill, getpid(), who->tid, 0) && errno == ESRCH)
        return false;
    char path[64], name[THREAD_NAME_SIZE + 1];
    snprintf(path, sizeof path, "/proc/self/task/%d/comm", who->tid);
    ssize_t length = output_read_file(path, name, sizeof name);
    if (length > 0) {
        name[length - 1] = '\0'; /* the newline */
        memcpy(who->name, name, sizeof who->name);
    }
    return true;
}

static struct thread *this_thread(void) {
    return local.self;
}

static void on_error(void) {
    local.saw_error = true;
}

static void say_closing_line(void) {
    uint64_t errors = model.found[SEVERITY_ERROR], warnings = model.found[SEVERITY_WARNING];
    uint64_t notes = model.found[SEVERITY_NOTE];
    bool with_notes = settings.verbosity == VERBOSITY_NOTES;
    /* Tests compare a child's stderr, and `ctxsan run` has a closing line of its own. */
    if (settings.brief || !(errors || warnings || with_notes))
        return;
    struct text text = text_in(log_buffer, sizeof log_buffer);
    text_format(&text, "ctxsan: %" PRIu64 " error%s, %" PRIu64 " warning%s", errors,
                errors == 1 ? "" : "s", warnings, warnings == 1 ? "" : "s");
    if (with_notes)
        text_format(&text, ", %" PRIu64 " note%s", notes, notes == 1 ? "" : "s");
    if (model.suppressed)
        text_format(&text, ", %" PRIu64 " suppressed", model.suppressed);
    text_format(&text, " in process %d", (int)getpid());
    if (log_file_path()) {
        text_add(&text, "; see: ctxsan report ");
        text_add_printable(&text, settings.dir);
    }
    text_add(&text, "\n");
    output_say(text.data);
}

/* Registered before main starts, so it runs after the destructors of every library. */
static void at_exit(int status, void *unused) {
    (void)unused;
    struct guard guard;
    if (!started || !log_file_is_ours() || !guard_enter(&guard))
        return;
    lock();
    track_exit(&model, guard.thread, status);
    status_file_close(&model, status);
    say_closing_line();
    bool failed = model.found[SEVERITY_ERROR];
    if (local.saw_error && settings.on_error != ON_ERROR_CONTINUE) {
        unlock();
        fflush(NULL); /* the program's output is complete, and stopping now must not lose it */
        lock();
    }
    guard_end_locked(&guard);
    /* glibc lets a handler exit again: the rest still run, and the last status counts. */
    if (failed && settings.exit_code && !(status & 0xff))
        exit(settings.exit_code);
}

/* The lock is not held across fork: another library's fork handler may wait for a thread that waits
 * for it. The child starts afresh instead, and keeps only what never changes once it is made. */
static __thread struct {
    struct guard guard;
    bool guarded;
    struct event init, fork;
} forking __attribute__((tls_model("initial-exec")));

static void before_fork(void) {
    if (!(forking.guarded = guard_enter(&forking.guard)))
        return;
    forking.init.call = NULL;
    if (started) {
        forking.fork = (struct event){.call = "fork",
                                      .time = TIME_UNKNOWN,
                                      .who = guard_thread_info(),
                                      .stack = unwind_stack()};
        lock();
        forking.init = model.init;
        forking.fork.label = current_label();
        unlock();
    }
    unwind_pause();
}

static void after_fork_in_parent(void) {
    if (!forking.guarded)
        return;
    unwind_resume(false);
    guard_end(&forking.guard);
}

static void after_fork_in_child(void) {
    if (!forking.guarded) /* a signal handler forked within the guard; the log is not the child's */
        return;
    if (forking.init.call) {
        from_parent.init = forking.init;
        from_parent.init.time = TIME_UNKNOWN;
        from_parent.fork = forking.fork;
    }
    from_parent.forked = true;
    started = false;
    memory_abandon();
    stacks_abandon_tables(&stacks);
    log_file_abandon();
    status_file_abandon();
    if (reset_in_child)
        reset_in_child();
    unwind_resume(true);
    guard_reset_after_fork();
    guard_end(&forking.guard);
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
    status_thread_end(local.self);
    track_thread_end(&model, local.self, clock_now());
    local.self = NULL;
    guard_end_locked(&guard);
}

static void set_up(void) {
    settings_read();
    output_init();
    has_exit_key = !pthread_key_create(&exit_key, at_thread_exit);
    pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
    on_exit(at_exit, NULL);
}

/* Another library's constructor may call CUDA before ours has run. */
void session_set_up(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, set_up);
}

__attribute__((constructor)) static void at_load(void) {
    int saved = errno;
    session_set_up();
    dl_error_init();
    log_file_make_room();
    errno = saved;
}

static void open_session(bool go) {
    static const struct model_host host = {look_at_thread, function_name_find, this_thread,
                                           on_error, clock_now};
    static const struct log_sink sink = {log_file_write, output_say};
    struct timespec start = clock_start();
    rough_clock_start(&start);
    if (model.options) /* the parent's; its records stay as they are, shared with it */
        memset(&model, 0, sizeof model);
    model_init(&model, &settings, &stacks, &host, &sink, log_buffer);
    model.go = go;
    model.inherited = from_parent.init.call;
    model.init = from_parent.init;
    model.fork = from_parent.fork;
    if (!from_parent.forked || !from_parent.init.call)
        settings_complain();
    settings_load_suppressions(&model);
    log_file_open(&model.log);
    header_write(&model, &start, from_parent.forked);
    status_file_open(&model);
}

static void session_start(void) {
    if (started)
        return;
    session_set_up();
    bool go = go_find();
    lock();
    if (!started)
        open_session(go);
    started = true;
    unlock();
}

static struct thread *add_thread(void) {
    if (!driver_attach())
        return NULL;
    session_start();
    struct thread_info who = guard_thread_info();
    lock();
    struct thread *thread = thread_begin(&model, &who);
    if (thread) {
        RELAXED_STORE(thread->label, current_label());
        thread->known.stack_key = hash_mix(0, pthread_self()); /* glibc keeps that at the end */
        status_thread_begin(&model, thread);
    }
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

bool guard_begin_locked(struct guard *guard) {
    if (!guard_begin(guard))
        return false;
    lock();
    return true;
}

void session_on_fork(void (*reset)(void)) {
    reset_in_child = reset;
}

bool session_is_open(void) {
    return started;
}
