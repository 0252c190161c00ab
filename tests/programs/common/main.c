#include "tests/programs/common/program.h"

#include <limits.h>
#include <string.h>

static struct program *programs;
static int word_count;
static char **words;

void program_register(struct program *program) {
    program->next = programs;
    programs = program;
}

const char *argument(int index) {
    if (index + 2 >= word_count) {
        fprintf(stderr, "%s needs at least %d arguments\n", words[1], index + 1);
        exit(2);
    }
    return words[index + 2];
}

long number_argument(int index) {
    return strtol(argument(index), NULL, 10);
}

const char *beside_binary(const char *name) {
    static char path[PATH_MAX];
    const char *slash = strrchr(words[0], '/');
    snprintf(path, sizeof path, "%.*s%s", slash ? (int)(slash + 1 - words[0]) : 0, words[0], name);
    return path;
}

int main(int argc, char **argv) {
    /* Many of these programs crash, and what they printed until then counts. */
    setvbuf(stdout, NULL, _IONBF, 0);
    word_count = argc;
    words = argv;
    for (const struct program *program = programs; program; program = program->next) {
        if (argc < 2) {
            puts(program->name);
        } else if (strcmp(program->name, argv[1]) == 0) {
            program->run();
            return 0;
        }
    }
    if (argc < 2)
        return 0;
    fprintf(stderr, "no program is called %s\n", argv[1]);
    return 2;
}
