/* Any bytes as an environment, one entry a line. */
#include "lib/common/options.h"

#include <stdlib.h>
#include <string.h>

enum {
    MAX_ENTRIES = 32
};

static void check_complaint(const char *line) {
    for (; *line; line++)
        if ((unsigned char)*line < ' ')
            abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *text = strndup((const char *)data, size), *rest = text;
    char *environment[MAX_ENTRIES + 1] = {NULL};
    for (int i = 0; rest && i < MAX_ENTRIES; i++)
        environment[i] = strsep(&rest, "\n");
    static struct options options;
    options_init(&options);
    options_read(&options, environment, check_complaint);
    if (!*options.dir || options.stack_depth < 1 || options.stack_depth > MAX_STACK_DEPTH ||
        options.exit_code < 0 || options.exit_code > 255)
        abort();
    free(text);
    return 0;
}
