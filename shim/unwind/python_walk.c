/* Follows the calling thread's chain of frames. */
#include "lib/common/hash.h"
#include "shim/unwind/python_internal.h"

enum {
    FIRST_OWNER_WITHOUT_CODE = 3, /* frames that the interpreter pushes on entry from C */
    CODE_TAG_BITS = 3,            /* 3.14 keeps flags in the low bits of a reference */
    TEXT_COMPARED = 16,
    UNSTARTED_FRAMES = 2,
    FUNCTION_SIZE = 512,
    FILE_SIZE = 2048
};

/* Shutdown frees the state of every thread but the one that runs it, even of a daemon thread that
 * is still in a C call. It announces itself first, so a pointer read from the state is good if this
 * is false afterwards. Frames and their code are never freed; their strings are, much later. */
static bool abandoned(const struct python_interpreter *python, const char *thread) {
    const char *field = python->runtime + python->layout.offset[RUNTIME_FINALIZING];
#ifdef __SANITIZE_THREAD__ /* which has no model of fences */
    __atomic_signal_fence(__ATOMIC_ACQUIRE);
#else
    __atomic_thread_fence(__ATOMIC_ACQUIRE);
#endif
    const char *finalizing = __atomic_load_n((const char *const *)field, __ATOMIC_ACQUIRE);
    return finalizing && finalizing != thread;
}

static const char *innermost_frame(const struct python_interpreter *python, const char *thread) {
    const struct python_layout *layout = &python->layout;
    if (!thread || abandoned(python, thread))
        return NULL;
    const char *frame = PYTHON_READ(const char *, thread, layout, THREAD_FRAME);
    if (!frame || abandoned(python, thread))
        return NULL;
    if (layout->minor != 11 && layout->minor != 12)
        return frame;
    frame = PYTHON_READ(const char *, frame, layout, CFRAME_FRAME);
    return abandoned(python, thread) ? NULL : frame;
}

static const char *frame_code(const struct python_layout *layout, const char *frame) {
    if (layout->minor >= 11 &&
        PYTHON_READ(uint8_t, frame, layout, FRAME_OWNER) >= FIRST_OWNER_WITHOUT_CODE)
        return NULL;
    uintptr_t reference = PYTHON_READ(uintptr_t, frame, layout, FRAME_CODE);
    return (const char *)(reference & ~(uintptr_t)CODE_TAG_BITS);
}

/* An index up to 3.10, and a pointer since. */
static intptr_t frame_instruction(const struct python_layout *layout, const char *frame) {
    if (layout->minor <= 10)
        return PYTHON_READ(int, frame, layout, FRAME_INSTRUCTION);
    return PYTHON_READ(intptr_t, frame, layout, FRAME_INSTRUCTION);
}

static intptr_t frame_bytecode(const struct python_layout *layout, const char *frame,
                               const char *code) {
    if (!layout->offset[CODE_BYTECODE_COPIES])
        return (intptr_t)(code + layout->offset[CODE_BYTECODE]);
    /* Free-threaded 3.14 gives each thread a copy of its own to specialise. */
    const intptr_t *count_and_copies =
        PYTHON_READ(const intptr_t *, code, layout, CODE_BYTECODE_COPIES);
    return count_and_copies[1 + PYTHON_READ(int32_t, frame, layout, FRAME_BYTECODE_COPY)];
}

static int frame_line(const struct python_layout *layout, const char *frame, const char *code) {
    intptr_t position = frame_instruction(layout, frame);
    if (layout->minor == 10)
        position *= (intptr_t)sizeof(uint16_t);
    else if (layout->minor >= 11)
        position -= frame_bytecode(layout, frame, code);
    return python_line(layout, code, position);
}

void python_walk(unsigned most, void (*visit)(void *user, const struct python_frame *frame),
                 void *user) {
    const struct python_interpreter *python = python_interpreter();
    if (!python || !python->info.supported)
        return;
    const struct python_layout *layout = &python->layout;
    const char *thread = python->this_thread_state();
    char function[FUNCTION_SIZE], file[FILE_SIZE];

    for (const char *frame = innermost_frame(python, thread);
         frame && most && !abandoned(python, thread);
         frame = PYTHON_READ(const char *, frame, layout, FRAME_PREVIOUS)) {
        const char *code = frame_code(layout, frame);
        int line = code ? frame_line(layout, frame, code) : -1;
        if (line < 0)
            continue;
        const char *name = PYTHON_READ(const char *, code, layout, CODE_NAME);
        const char *path = PYTHON_READ(const char *, code, layout, CODE_FILE);
        struct python_frame found = {python_text(layout, name, function, sizeof function),
                                     python_text(layout, path, file, sizeof file), line};
        visit(user, &found);
        most--;
    }
}

/* Code that exec has run is freed, and the next takes its memory, often object for object. Such
 * code starts at line 1, and its file's name and its line table tell it apart. */
static uintptr_t digest_of_text(const struct python_layout *layout, const char *code) {
    char buffer[FILE_SIZE];
    const char *file = python_text(layout, PYTHON_READ(const char *, code, layout, CODE_FILE),
                                   buffer, sizeof buffer);
    const char *table = PYTHON_READ(const char *, code, layout, CODE_LINE_TABLE);
    size_t length = strlen(file), size = PYTHON_READ(size_t, table, layout, BYTES_SIZE);
    size_t tail = length < TEXT_COMPARED ? length : TEXT_COMPARED;
    return hash_mix(hash_bytes(file + length - tail, tail) + size,
                    hash_bytes(table + layout->offset[BYTES_DATA],
                               size < TEXT_COMPARED ? size : TEXT_COMPARED));
}

static uintptr_t digest_of_frame(const struct python_layout *layout, const char *frame,
                                 const char *code) {
    int first_line = PYTHON_READ(int, code, layout, CODE_FIRST_LINE);
    uintptr_t digest = (uintptr_t)code ^ (uintptr_t)frame_instruction(layout, frame) << 24;
    digest += PYTHON_READ(uintptr_t, code, layout, CODE_FILE) * 31 + ((uintptr_t)first_line << 48);
    return first_line == 1 ? digest ^ digest_of_text(layout, code) : digest;
}

bool python_is_present(void) {
    return python_interpreter();
}

const char *python_innermost_function(char *buffer, size_t size) {
    const struct python_interpreter *python = python_interpreter();
    if (!python || !python->info.supported)
        return NULL;
    const struct python_layout *layout = &python->layout;
    const char *frame = innermost_frame(python, python->this_thread_state());
    const char *code = frame ? frame_code(layout, frame) : NULL;
    return code ? python_text(layout, PYTHON_READ(const char *, code, layout, CODE_NAME), buffer,
                              size)
                : NULL;
}

bool python_is_permanent(void) {
    const struct python_interpreter *python = python_interpreter();
    return python && python->permanent;
}

uintptr_t python_position(unsigned most) {
    const struct python_interpreter *python = python_interpreter();
    if (python && !python->permanent) {
        python_find(); /* notices that the host has unloaded it */
        python = python_interpreter();
    }
    if (!python || !python->info.supported)
        return 0;
    const struct python_layout *layout = &python->layout;
    const char *thread = python->this_thread_state();
    const char *frame = innermost_frame(python, thread);
    if (!frame)
        return 0;

    uintptr_t digest = 0;
    /* A frame that has not started is counted here and not by the walk, so take a few more. */
    for (most += UNSTARTED_FRAMES; frame && most && !abandoned(python, thread);) {
        const char *code = frame_code(layout, frame);
        if (code) {
            digest = hash_mix(digest, digest_of_frame(layout, frame, code));
            most--;
        }
        frame = PYTHON_READ(const char *, frame, layout, FRAME_PREVIOUS);
    }
    return digest ? digest : 1;
}
