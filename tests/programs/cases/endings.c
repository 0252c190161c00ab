/* The ways in which a process ends or begets another. */
#include "tests/programs/common/steps.h"
#include "tests/programs/libraries/neighbour.h"

#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

SCENARIO(leak_then_exit_at_once) {
    create_floating(&a); /* @created */
    _exit(0);
}

SCENARIO(leak_then_killed) {
    create_floating(&a); /* @created */
    raise(SIGKILL);
}

SCENARIO(fault_then_exit_status) {
    create_floating(&a);
    SHOW(cuCtxDestroy(a));
    SHOW(cuCtxDestroy(a));
    exit((int)number_argument(0));
}

SCENARIO(library_cleans_up_in_destructor) {
    neighbour_hold_until_unload();
}

static void destroy_a(void) {
    SHOW(cuCtxDestroy(a)); /* @refused */
}

PROGRAM(two_libraries_clean_up_late) {
    atexit(destroy_a);
    MUST(cuInit(0));
    create_floating(&a);
    neighbour_hold_until_unload();
}

static void wait_for_child(void) {
    int status;
    MUST(wait(&status) < 0);
    printf("  child status %d\n", status);
}

static void fork_and_run(void (*child)(void)) {
    pid_t pid = fork(); /* @forked */
    if (pid == 0) {
        child();
        exit(0);
    }
    wait_for_child();
}

static void probe(void) {
    SHOW(cuInit(0)); /* @probe */
}

static void clean_up_at_exit(void) {
    atexit(destroy_a);
}

static void stay_idle(void) {}

static void start_afresh(void) {
    MUST(cuInit(0));
    create(&b);
    work();
    SHOW(cuCtxDestroy(b));
}

PROGRAM(child_works_after_parents_init) {
    MUST(cuInit(0)); /* @init */
    fork_and_run(work);
}

SCENARIO(child_probes) {
    fork_and_run(probe);
}

SCENARIO(child_cleans_up_at_exit) {
    create_floating(&a);
    fork_and_run(clean_up_at_exit);
    SHOW(cuCtxDestroy(a));
}

SCENARIO(child_ignores_parents_context) {
    create(&a);
    push_a();
    fork_and_run(stay_idle);
    pop();
    SHOW(cuCtxDestroy(a));
}

PROGRAM(fork_before_init) {
    fork_and_run(start_afresh);
    start_afresh();
}

static char **faulty_command(void) {
    static char *command[] = {NULL, "double_destroy", NULL};
    command[0] = (char *)beside_binary("scenarios");
    return command;
}

static void exec_faulty(void) {
    char **command = faulty_command();
    MUST(execv(command[0], command));
}

PROGRAM(exec_another) {
    start_afresh();
    exec_faulty();
}

PROGRAM(fork_and_exec_another) {
    start_afresh();
    fork_and_run(exec_faulty);
}

PROGRAM(spawn_another) {
    pid_t pid;
    char **command = faulty_command();
    start_afresh();
    MUST(posix_spawn(&pid, command[0], NULL, NULL, command, environ));
    wait_for_child();
}

/* The child shares the parent's memory, where it must disturb nothing. */
SCENARIO(vfork_another) {
    char **command = faulty_command();
    create(&a);
    if (vfork() == 0) { /* NOLINT(clang-analyzer-security.insecureAPI.vfork) */
        execv(command[0], command);
        _exit(127);
    }
    wait_for_child();
    work();
    SHOW(cuCtxDestroy(a));
}

PROGRAM(change_folder_first) {
    MUST(chdir(argument(0)));
    start_afresh();
}
