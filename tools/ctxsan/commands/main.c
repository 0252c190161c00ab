#include "tools/ctxsan/commands/commands.h"

#include "tools/ctxsan/commands/preload.h"
#include "tools/ctxsan/report/describe.h"
#include "tools/ctxsan/util/pool.h"
#include "tools/ctxsan/util/status.h"

#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <string.h>
#include <unistd.h>

static int print_preload(void) {
    const char *shim = shim_path();
    if (!shim)
        return STATUS_BAD_INPUT;
    if (!is_preloadable(shim))
        complain("LD_PRELOAD cannot hold this path; use `ctxsan run`, or a link to the library");
    puts(shim);
    return STATUS_CLEAN;
}

static int dispatch(int count, char **arguments) {
    const char *name = arguments[0];
#define COMMAND(command, ...)    \
    if (!strcmp(name, #command)) \
        return command_##command(count, arguments);
#include "tools/ctxsan/commands/commands.def"
#undef COMMAND
    if (!strcmp(name, "--help") || !strcmp(name, "-h") || !strcmp(name, "help"))
        return print_help(arguments[1]);
    if (!strcmp(name, "--print-preload"))
        return print_preload();
    if (!strcmp(name, "--version") || !strcmp(name, "-V")) {
        puts("ctxsan " CTXSAN_VERSION);
        return STATUS_CLEAN;
    }
    if (strchr(name, '/') || program_path(name) || (*name == '-' && count > 1))
        complain("\"%s\" is not a command; to check a program: ctxsan run %s%s", name,
                 *name == '-' ? "" : "-- ",
                 describe_command((const char *const *)arguments, (size_t)count));
    else
        complain("\"%s\" is not a command; see `ctxsan --help`", name);
    return STATUS_BAD_INPUT;
}

/* Else a log that we open could become stderr. The program still finds it closed. */
static void fill_closed_stderr(void) {
    int null = fcntl(STDERR_FILENO, F_GETFD) < 0 ? open("/dev/null", O_WRONLY | O_CLOEXEC) : -1;
    if (null >= 0 && null != STDERR_FILENO) {
        dup3(null, STDERR_FILENO, O_CLOEXEC);
        close(null);
    }
}

int main(int count, char **arguments) {
    fill_closed_stderr();
    setlocale(LC_CTYPE, "C.UTF-8"); /* for the widths of characters */
    setvbuf(stderr, NULL, _IOLBF, 0);
    if (count < 2) {
        print_overview(stderr);
        return STATUS_BAD_INPUT;
    }
    int status = dispatch(count - 1, arguments + 1);
    if ((fflush(stdout) || ferror(stdout)) && status != STATUS_BAD_INPUT) {
        complain("cannot write to standard output: %s", strerror(errno));
        status = STATUS_BAD_INPUT;
    }
    pool_release();
    return status;
}
