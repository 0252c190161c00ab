#include "tools/ctxsan/commands/commands.h"

#include "tools/ctxsan/commands/preload.h"
#include "tools/ctxsan/util/pool.h"
#include "tools/ctxsan/util/status.h"

#include <errno.h>
#include <locale.h>
#include <string.h>

static const struct command_info {
    const char *name, *operands, *summary;
    int (*run)(int count, char **arguments);
    enum command flags;
} commands[] = {
    {"run", "[FLAG...] [--] PROGRAM [ARGUMENT...]",
     "Run a program under the checker, then print the report on stderr.", command_run, COMMAND_RUN},
    {"report", "[FLAG...] [FOLDER|LOG...]",
     "Report on the latest run in a folder of logs (default: CTXSAN_DIR, or ctxsan-reports).",
     command_report, COMMAND_REPORT},
    {"explain", "[CHECK|all]", "Say what a check means, with a wrong and a right example.",
     command_explain, 0},
    {"doctor", "[PROGRAM]", "Check the driver, CUPTI, other preloads, and that interception works.",
     command_doctor, 0},
};

static const struct command_info *find_command(const char *name) {
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (!strcmp(name, commands[i].name))
            return &commands[i];
    return NULL;
}

static void print_synopsis(const struct printer *out, const struct command_info *command) {
    print_line(out, STYLE_BOLD, "ctxsan %s %s", command->name, command->operands);
    print_line(out, STYLE_PLAIN, "    %s", command->summary);
}

static void print_overview(FILE *file) {
    const struct printer out = printer_for(file, COLOUR_AUTO);
    fputs("ctxsan checks how an unmodified CUDA program uses its contexts. Usage:\n\n", file);
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        print_synopsis(&out, &commands[i]);
    print_line(&out, STYLE_BOLD, "ctxsan --print-preload | --version | --help");
    fputs("    Print the library's path for LD_PRELOAD, the version, or this text.\n\n"
          "`ctxsan COMMAND --help` lists a command's flags.\n"
          "Exit status: 0 clean, 1 findings, 2 bad usage or input, 3 no process called CUDA.\n"
          "`run` exits with the program's status if that is not 0.\n",
          file);
}

int print_help(const char *name) {
    const struct printer out = printer_for(stdout, COLOUR_AUTO);
    const struct command_info *command = name ? find_command(name) : NULL;
    if (command)
        print_synopsis(&out, command);
    else
        print_overview(stdout);
    if (command && command->flags) {
        print_newline(&out);
        flags_print(&out, command->flags);
    }
    return STATUS_CLEAN;
}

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
    const struct command_info *command = find_command(name);
    if (command)
        return command->run(count, arguments);
    if (!strcmp(name, "--help") || !strcmp(name, "-h") || !strcmp(name, "help"))
        return print_help(arguments[1]);
    if (!strcmp(name, "--print-preload"))
        return print_preload();
    if (!strcmp(name, "--version") || !strcmp(name, "-V")) {
        puts("ctxsan " CTXSAN_VERSION);
        return STATUS_CLEAN;
    }
    complain("\"%s\" is not a command; see `ctxsan --help`", name);
    return STATUS_BAD_INPUT;
}

int main(int count, char **arguments) {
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
