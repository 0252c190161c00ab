/* The Python frame walker alone, as a library for ctypes to call. */
#include "shim/unwind/python_internal.h"

#include <stdio.h>

#define EXPORT __attribute__((visibility("default")))

struct text {
    char *next, *end;
};

static void append(void *user, const struct python_frame *frame) {
    struct text *text = user;
    int length = snprintf(text->next, text->end - text->next, "%s\t%s\t%d\n", frame->function,
                          frame->file, frame->line);
    if (length < text->end - text->next)
        text->next += length;
}

/* Writes a line for each frame, and returns their length. */
EXPORT size_t probe_walk(char *buffer, size_t size, unsigned most) {
    struct text text = {buffer, buffer + size};
    *buffer = '\0';
    python_find();
    python_walk(most, append, &text);
    return text.next - buffer;
}

EXPORT const char *probe_version(void) {
    return python_find()->version;
}

EXPORT bool probe_supported(void) {
    return python_find()->supported;
}

EXPORT uintptr_t probe_position(void) {
    python_find();
    return python_position(64);
}

EXPORT int probe_line(const char *code, int position) {
    python_find();
    return python_line(&python_interpreter()->layout, code, position);
}

EXPORT void probe_print(void) {
    char buffer[8192];
    probe_walk(buffer, sizeof buffer, 64);
    printf("[%s]\n", buffer);
    fflush(stdout);
}

/* Never returns to Python, so the interpreter shuts down around the calling thread. */
EXPORT void probe_walk_for_ever(void) {
    for (;;) {
        char buffer[8192];
        probe_walk(buffer, sizeof buffer, 64);
        python_position(64);
    }
}

static bool print_at_exit;

EXPORT void probe_print_at_exit(void) {
    print_at_exit = true;
}

__attribute__((destructor)) static void at_exit(void) {
    if (print_at_exit)
        probe_print();
}
