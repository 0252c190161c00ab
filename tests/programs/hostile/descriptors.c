/* Programs that close, replace and pass on descriptors that the shim writes to. */
#include "tests/programs/hostile/load.h"

#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    SCANNED = 65536,
    MAX_OPEN = 64
};

static int closed[MAX_OPEN], closed_count;

/* As a daemon does. */
static void close_from(int lowest) {
    for (int fd = lowest; fd < SCANNED && closed_count < MAX_OPEN; fd++)
        if (close(fd) == 0)
            closed[closed_count++] = fd;
}

static int missing_or_written(void) {
    int count = 0;
    struct stat file;
    for (int i = 0; i < closed_count; i++)
        count += fstat(closed[i], &file) != 0 || file.st_size != 0;
    return count;
}

/* Its own file takes every number that was open, stderr's included. */
SCENARIO(descriptors_replaced) {
    correct_round();
    close_from(STDERR_FILENO);
    int own = open(argument(0), O_WRONLY | O_CREAT | O_TRUNC, 0600);
    for (int i = 0; i < closed_count; i++)
        MUST(dup2(own, closed[i]) < 0);

    int childs_status;
    if (fork() == 0)
        _exit(missing_or_written());
    wait(&childs_status);
    SHOW(childs_status);
    plant_fault();
    SHOW(missing_or_written());
}

static const char *log_path(void) {
    static glob_t logs;
    char pattern[PATH_MAX];
    snprintf(pattern, sizeof pattern, "%s/*.jsonl", getenv("CTXSAN_DIR"));
    MUST(glob(pattern, 0, NULL, &logs));
    return logs.gl_pathv[0];
}

/* The argument is a file to put in the log's place. */
SCENARIO(log_replaced) {
    const char *path = log_path();
    close_from(STDERR_FILENO + 1);
    MUST(unlink(path) || link(argument(0), path));
    plant_fault();
}

/* The viewer tells a running process by this lock. */
SCENARIO(log_lock_tried) {
    close_from(STDERR_FILENO + 1);
    int log = open(log_path(), O_RDONLY);
    MUST(log < 0);
    SHOW(flock(log, LOCK_SH | LOCK_NB));
}

SCENARIO(descriptors_after_exec) {
    MUST(execlp("ls", "ls", "/proc/self/fd", NULL));
}

/* Programs count on open giving the lowest number, for one that they have closed. */
PROGRAM(standard_descriptors_closed) {
    close(STDIN_FILENO);
    close(STDERR_FILENO);
    MUST(cuInit(0));
    plant_fault();
    SHOW(open("/dev/null", O_RDONLY));
    SHOW(open("/dev/null", O_WRONLY));
}

static int sigpipe_is_pending(void) {
    sigset_t pending;
    sigpending(&pending);
    return sigismember(&pending, SIGPIPE);
}

SCENARIO(sigpipe_blocked) {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGPIPE);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    plant_fault();
    SHOW(sigpipe_is_pending());
    raise(SIGPIPE);
    work_without_context();
    SHOW(sigpipe_is_pending());
}
