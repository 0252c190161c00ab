/* The parts of the Python frame walker.
 *
 *   thread state ─► (cframe, 3.11 and 3.12) ─► frame ─previous─► frame ─previous─► NULL
 *                                               │ instruction
 *                                               ▼
 *                                              code ─► name, file, first line, line table
 *
 * A thread's frames stand still while it is in a C call, and each keeps its code object alive,
 * so the thread itself can read them without the GIL. */
#pragma once

#include "shim/unwind/python.h"

#include <stddef.h>
#include <string.h>

/* Byte offsets of the fields that we read. They are the same on x86-64 and aarch64. */
enum python_field {
    RUNTIME_FINALIZING,
    THREAD_FRAME,
    CFRAME_FRAME,
    FRAME_PREVIOUS,
    FRAME_CODE,
    FRAME_INSTRUCTION,
    FRAME_OWNER,
    FRAME_BYTECODE_COPY,
    CODE_FILE,
    CODE_NAME,
    CODE_FIRST_LINE,
    CODE_LINE_TABLE,
    CODE_BYTECODE,
    CODE_BYTECODE_COPIES,
    BYTES_SIZE,
    BYTES_DATA,
    STRING_LENGTH,
    STRING_STATE,
    STRING_ASCII_DATA,
    PYTHON_FIELD_COUNT
};

struct python_layout {
    unsigned minor; /* the 12 of 3.12 */
    bool free_threaded;
    uint16_t offset[PYTHON_FIELD_COUNT];
};

struct python_interpreter {
    const char *runtime;                    /* _PyRuntime */
    const char *(*this_thread_state)(void); /* PyGILState_GetThisThreadState */
    struct python_info info;
    struct python_layout layout;
    bool permanent; /* false: the host may unload it */
};

/* The field of `object` that `layout` places, as a `type`. */
#define PYTHON_READ(type, object, layout, field)                            \
    ({                                                                      \
        type value_;                                                        \
        memcpy(&value_, (object) + (layout)->offset[field], sizeof value_); \
        value_;                                                             \
    })

/* What python_find last found, or NULL. */
const struct python_interpreter *python_interpreter(void);

/* Fills in the layout of a release, given as PY_VERSION_HEX; false if we do not know it. */
bool python_layout_init(struct python_layout *layout, unsigned long version, const char *runtime);

/* The line of the instruction `position` bytes into the bytecode; negative if it has none. */
int python_line(const struct python_layout *layout, const char *code, ptrdiff_t position);

/* A str as UTF-8, cut to what fits in `buffer`, which short ASCII does not need. */
const char *python_text(const struct python_layout *layout, const char *string, char *buffer,
                        size_t size);
