/* For the programs that need the real runtime. */
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SHOW(call) printf("%s -> %d\n", #call, (int)(call))
#define MUST(call)                                        \
    do {                                                  \
        int result = (int)(call);                         \
        if (result) {                                     \
            printf("%s failed with %d\n", #call, result); \
            exit(3);                                      \
        }                                                 \
    } while (0)

struct program {
    const char *name;
    void (*run)(void);
};

#define PROGRAM(name) \
    { #name, name }

template <size_t count> static int run_named(const program (&programs)[count], const char *name) {
    setvbuf(stdout, NULL, _IONBF, 0);
    for (const program &each : programs) {
        if (name && !strcmp(name, each.name)) {
            each.run();
            return 0;
        }
    }
    fprintf(stderr, "no such program\n");
    return 2;
}
