/* Each binary holds many small programs: `BINARY` lists them and `BINARY NAME [ARGUMENT...]` runs
 * one. A comment that starts with an at sign marks a line that a finding must cite. */
#pragma once

#include <stdio.h>
#include <stdlib.h>

#define SHOW(call) printf("  %s -> %d\n", #call, (int)(call))
#define MUST(call) must_succeed(#call, (int)(call))

static inline void must_succeed(const char *call, int result) {
    if (result != 0) {
        printf("  SETUP %s -> %d\n", call, result);
        exit(3);
    }
}

struct program {
    const char *name;
    void (*run)(void);
    struct program *next;
};

void program_register(struct program *program);

/* The arguments after the program's name, from 0. A missing one ends the process. */
const char *argument(int index);
long number_argument(int index);

/* The path of a file that lies beside this binary; valid until the next call. */
const char *beside_binary(const char *name);

#define PROGRAM(name)                                                  \
    static void program_##name(void);                                  \
    __attribute__((constructor)) static void register_##name(void) {   \
        static struct program program = {#name, program_##name, NULL}; \
        program_register(&program);                                    \
    }                                                                  \
    static void program_##name(void)
