#include "tools/ctxsan/commands/launch.h"

#include "tools/ctxsan/util/pool.h"
#include "tools/ctxsan/util/status.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static const int forwarded[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM};

/* A terminal signals the whole process group, so the program has had that one already, unless it
 * has left the group, as timeout(1) does. A hang-up goes to the leader of the session alone. */
static bool is_for_us_alone(const siginfo_t *signal, pid_t child) {
    if (signal->si_code == SI_KERNEL)
        return getpgid(child) != getpgrp() || (signal->si_signo == SIGHUP && getsid(0) == getpid());
    return signal->si_pid != child;
}

/* Adds the signals that it passes on to `passed_on`. */
static int wait_forwarding(pid_t child, const sigset_t *awaited, sigset_t *passed_on) {
    int status = 0;
    while (!waitpid(child, &status, WNOHANG)) {
        siginfo_t signal;
        if (sigwaitinfo(awaited, &signal) > 0 && signal.si_signo != SIGCHLD &&
            is_for_us_alone(&signal, child)) {
            kill(child, signal.si_signo);
            sigaddset(passed_on, signal.si_signo);
        }
    }
    /* A signal that ended the program must not cost its report too. */
    while (sigtimedwait(awaited, NULL, &(struct timespec){0}) > 0)
        continue;
    return status;
}

/* SIGKILL cannot be passed on, and an orphan would keep its GPU. */
static void die_with(pid_t parent) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent)
        raise(SIGKILL);
}

struct outcome launch(char *const *arguments) {
    int errors[2];
    if (pipe2(errors, O_CLOEXEC))
        return (struct outcome){.error = errno};
    sigset_t awaited, inherited_mask;
    sigemptyset(&awaited);
    sigaddset(&awaited, SIGCHLD);
    for (size_t i = 0; i < COUNT_OF(forwarded); i++)
        sigaddset(&awaited, forwarded[i]);
    sigprocmask(SIG_BLOCK, &awaited, &inherited_mask);
    struct sigaction inherited_action;
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &inherited_action);

    pid_t parent = getpid();
    struct outcome outcome = {.pid = fork()};
    if (!outcome.pid) {
        die_with(parent);
        sigaction(SIGCHLD, &inherited_action, NULL);
        sigprocmask(SIG_SETMASK, &inherited_mask, NULL);
        execvp(arguments[0], arguments);
        _exit(write(errors[1], &errno, sizeof errno) < 0 ? STATUS_NOT_FOUND
                                                         : STATUS_CANNOT_EXECUTE);
    }
    outcome.error = outcome.pid < 0 ? errno : 0;
    close(errors[1]);
    if (outcome.pid > 0) {
        if (read(errors[0], &outcome.error, sizeof outcome.error) <= 0)
            outcome.error = 0;
        outcome.wait_status = wait_forwarding(outcome.pid, &awaited, &inherited_mask);
    }
    close(errors[0]);
    /* What was passed on stays blocked: timeout(1) signals us, and then the whole group. */
    sigprocmask(SIG_SETMASK, &inherited_mask, NULL);
    return outcome;
}
