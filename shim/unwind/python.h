/* The calling thread's Python frames, read without the GIL and without linking libpython. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct python_frame {
    const char *function, *file; /* UTF-8, cut if very long; valid during the visit */
    int line;
};

struct python_info {
    char version[16];    /* "3.12.3"; empty when the process has no interpreter */
    bool supported;      /* false: a version whose frames we cannot read */
    const void *address; /* some code of the interpreter, to tell its module by */
};

/* Looks for an interpreter, unless one was found before. It may walk the loader's list, so no
 * lock may be held. It leaves dlerror alone, does not allocate, and is safe on any thread. */
const struct python_info *python_find(void);

/* Visits up to `most` frames, innermost first; none before python_find has found a supported
 * interpreter. It takes no lock, calls neither the loader nor malloc, and uses under 4 KiB of
 * stack. */
void python_walk(unsigned most, void (*visit)(void *user, const struct python_frame *frame),
                 void *user);

/* A quick digest of the frames that python_walk would visit, to key a cache of stacks by; 0 on a
 * thread with none. It takes the loader's list lock unless the interpreter is permanent. */
uintptr_t python_position(unsigned most);
bool python_is_present(void);
bool python_is_permanent(void);

/* Only for a permanent interpreter. NULL on a thread with no frame. */
const char *python_innermost_function(char *buffer, size_t size);
