/* `--help`. */
#include "tools/ctxsan/commands/commands.h"
#include "tools/ctxsan/util/pool.h"
#include "tools/ctxsan/util/status.h"

#include <string.h>

static const struct command_info {
    const char *name, *operands, *summary;
    enum command flags;
} commands[] = {
#define COMMAND(name, flags, operands, summary) {#name, operands, summary, flags},
#include "tools/ctxsan/commands/commands.def"
#undef COMMAND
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

void print_overview(FILE *file) {
    const struct printer out = printer_for(file, COLOUR_AUTO);
    fputs("ctxsan checks how an unmodified CUDA program uses its contexts. Usage:\n\n", file);
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        print_synopsis(&out, &commands[i]);
    print_line(&out, STYLE_BOLD, "ctxsan --print-preload | --version | --help");
    fputs("    Print the library's path for LD_PRELOAD, the version, or this text.\n\n"
          "`ctxsan COMMAND --help` lists a command's flags.\n"
          "Exit status: 0 clean, 1 findings, 2 bad usage or input,\n"
          "3 no process called CUDA, or the run was not fully seen.\n"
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
