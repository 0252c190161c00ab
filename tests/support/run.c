#include "tests/support/run.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MAX_WORDS = 32,
    SECONDS_UNTIL_HUNG = 120
};

struct words {
    const char *items[MAX_WORDS + 1];
    size_t count;
};

static void add_word(struct words *words, const char *word) {
    cr_assert(words->count < MAX_WORDS);
    words->items[words->count++] = word;
}

static void add_words(struct words *words, const char *text) {
    char *rest = format("%s", text);
    do
        add_word(words, strsep(&rest, " "));
    while (rest);
}

/* A developer's own settings, or those of the job that runs the suite, must not reach a test. */
static void clean_environment(bool real) {
    static const char *const prefixes[] = {"CTXSAN_", "SIM_CUDA_",  "LD_PRELOAD", "SLURM_",
                                           "OMPI_",   "PMI",        "MPI_",       "TORCHELASTIC_",
                                           "RANK=",   "LOCAL_RANK="};
    for (char **entry = environ; *entry;) {
        bool unwanted = false;
        for (size_t i = 0; i < COUNT(prefixes); i++)
            unwanted |= strncmp(*entry, prefixes[i], strlen(prefixes[i])) == 0;
        if (unwanted && !(real && strstr(*entry, "CTXSAN_CUPTI=") == *entry))
            unsetenv(format("%.*s", (int)strcspn(*entry, "="), *entry));
        else
            entry++;
    }
    if (!real)
        unsetenv("CUDA_VISIBLE_DEVICES");
}

static const char *preloads(const struct launch *launch) {
    const char *shim = launch->native || launch->launcher
                           ? ""
                           : target_path(launch->shim ? launch->shim : "lib/libctxsan.so");
    return format("%s:%s:%s", launch->preload_before ? launch->preload_before : "", shim,
                  launch->preload_after ? launch->preload_after : "");
}

static void set_environment(const struct launch *launch) {
    bool real = launch->driver == DRIVER_OF_SUITE && on_real_driver();
    clean_environment(real);
    const char *libraries = getenv("LD_LIBRARY_PATH");
    if (!real && launch->driver != DRIVER_NONE) {
        libraries =
            format("%s%s%s", target_path("sim"), libraries ? ":" : "", libraries ? libraries : "");
        setenv("CTXSAN_CUPTI", target_path("sim/libcupti-stand-in.so"), 1);
    }
    setenv("CTXSAN_DIR", launch->logs, 1);
    /* The emulator is a host program, and must not load the target's libraries itself. */
    if (emulator()) {
        setenv("QEMU_SET_ENV",
               format("LD_PRELOAD=%s,LD_LIBRARY_PATH=%s", preloads(launch),
                      libraries ? libraries : ""),
               1);
    } else {
        setenv("LD_PRELOAD", preloads(launch), 1);
        if (libraries)
            setenv("LD_LIBRARY_PATH", libraries, 1);
    }
    for (size_t i = 0; i < COUNT(launch->env) && launch->env[i]; i++)
        putenv(format("%s", launch->env[i]));
}

static void redirect(int fd, const char *path, int flags) {
    int opened = open(path, flags, 0600);
    if (opened < 0 || dup2(opened, fd) < 0)
        _exit(126);
    if (opened != fd)
        close(opened);
}

static _Noreturn void become(const struct words *words, const struct launch *launch,
                             const char *outputs) {
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    signal(SIGPIPE, SIG_DFL);
    signal(SIGXFSZ, SIG_DFL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    setpgid(0, 0);
    alarm(SECONDS_UNTIL_HUNG);

    redirect(STDIN_FILENO, "/dev/null", O_RDONLY);
    redirect(STDOUT_FILENO, format("%s/out", outputs), O_WRONLY | O_CREAT | O_APPEND);
    redirect(STDERR_FILENO, format("%s/err", outputs), O_WRONLY | O_CREAT | O_APPEND);
    if (launch->logs)
        set_environment(launch);
    if (launch->folder && chdir(launch->folder) != 0)
        _exit(126);
    if (launch->prepare)
        launch->prepare(launch);
    execvp(words->items[0], (char *const *)words->items);
    perror(words->items[0]);
    _exit(127);
}

static struct run *run_words(const struct words *words, const struct launch *launch) {
    const char *outputs = scratch_folder();
    pid_t child = fork();
    cr_assert(child >= 0, "cannot fork");
    if (child == 0)
        become(words, launch, outputs);

    /* Until it is reaped, its ID still names its group, where a hung descendant may remain. */
    siginfo_t end;
    cr_assert(waitid(P_PID, child, &end, WEXITED | WNOWAIT) == 0);
    kill(-child, SIGKILL);
    waitpid(child, NULL, 0);

    struct run *run = malloc(sizeof *run);
    cr_assert(run);
    *run = (struct run){.launch = *launch,
                        .status = end.si_status + (end.si_code == CLD_EXITED ? 0 : 128),
                        .out = read_text(format("%s/out", outputs)),
                        .err = read_text(format("%s/err", outputs))};
    if (run->status == 128 + SIGALRM)
        fail(run, "it hung");
    return run;
}

struct run *run_launch(struct launch launch) {
    struct words words = {0};
    if (!launch.logs)
        launch.logs = format("%s/logs", scratch_folder());
    if (launch.launcher) {
        add_word(&words, build_path("bin/ctxsan"));
        add_words(&words, "run --output /dev/null --");
    }
    if (emulator())
        add_words(&words, emulator());
    size_t first = words.count;
    add_words(&words, launch.command);
    const char *binary = target_path(format("tests/%s", words.items[first]));
    if (access(binary, X_OK) == 0)
        words.items[first] = binary;
    if (launch.argument)
        add_word(&words, launch.argument);
    return run_words(&words, &launch);
}

struct run *run_ctxsan(const char *const *arguments) {
    struct words words = {0};
    add_word(&words, build_path("bin/ctxsan"));
    while (*arguments)
        add_word(&words, *arguments++);
    return run_words(&words, &(struct launch){.command = "ctxsan"});
}

struct run *run_natively(const struct run *run) {
    struct launch launch = run->launch;
    launch.native = true;
    launch.launcher = false;
    launch.logs = NULL;
    return run_launch(launch);
}
