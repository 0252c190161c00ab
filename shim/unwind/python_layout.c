/* Where each CPython release keeps what the walker reads. */
#include "shim/unwind/python_internal.h"

enum {
    OLDEST_MINOR = 9,
    FIRST_PUBLISHING_MINOR = 13,
    NEWEST_MINOR = 15,
    RELEASE_CANDIDATE = 0xc, /* the level from which a version's structures are frozen */
    PLAUSIBLE_OFFSET = 4096
};

/* Up to 3.12 a cell is the field's offset. Later releases publish their offsets in
 * _Py_DebugOffsets, at the start of _PyRuntime, and a cell says where in that to read it. */
/* clang-format off */
static const uint16_t cells[PYTHON_FIELD_COUNT][NEWEST_MINOR - OLDEST_MINOR + 1] = {
    /*                         3.9 3.10 3.11 3.12   3.13 3.14 3.15 */
    [RUNTIME_FINALIZING]   = {  16,  16,  24,  24,    32,  32,  32},
    [THREAD_FRAME]         = {  24,  24,  56,  56,   184, 208, 208},
    [CFRAME_FRAME]         = {   0,   0,   8,   0,     0,   0,   0},
    [FRAME_PREVIOUS]       = {  24,  24,  48,   8,   232, 256, 320},
    [FRAME_CODE]           = {  32,  32,  32,   0,   240, 264, 328},
    [FRAME_INSTRUCTION]    = { 104,  96,  56,  56,   248, 272, 336},
    [FRAME_OWNER]          = {   0,   0,  69,  70,   264, 288, 352},
    [FRAME_BYTECODE_COPY]  = {   0,   0,   0,   0,     0, 304, 368},
    [CODE_FILE]            = { 104, 104, 112, 112,   280, 320, 384},
    [CODE_NAME]            = { 112, 112, 120, 120,   288, 328, 392},
    [CODE_FIRST_LINE]      = {  40,  40,  72,  68,   312, 352, 416},
    [CODE_LINE_TABLE]      = { 120, 120, 136, 136,   304, 344, 408},
    [CODE_BYTECODE]        = {   0,   0, 184, 192,   344, 384, 448},
    [CODE_BYTECODE_COPIES] = {   0,   0,   0,   0,     0, 392, 456},
    [BYTES_SIZE]           = {  16,  16,  16,  16,   520, 600, 696},
    [BYTES_DATA]           = {  32,  32,  32,  32,   528, 608, 704},
    [STRING_LENGTH]        = {  16,  16,  16,  16,   552, 632, 728},
    [STRING_STATE]         = {  32,  32,  32,  32,   544, 624, 720},
    [STRING_ASCII_DATA]    = {  48,  48,  48,  40,   560, 640, 736},
};
/* clang-format on */

struct debug_offsets_header {
    char cookie[8];
    uint64_t version, free_threaded;
};

static bool read_published(struct python_layout *layout, unsigned long version,
                           const char *runtime) {
    struct debug_offsets_header header;
    memcpy(&header, runtime, sizeof header);
    if (memcmp(header.cookie, "xdebugpy", sizeof header.cookie) != 0 || header.version != version)
        return false;
    layout->free_threaded = header.free_threaded;

    for (unsigned field = 0; field < PYTHON_FIELD_COUNT; field++) {
        if (!layout->offset[field])
            continue;
        uint64_t offset = PYTHON_READ(uint64_t, runtime, layout, field);
        if (offset > PLAUSIBLE_OFFSET)
            return false;
        layout->offset[field] = (uint16_t)offset;
    }
    /* These hold in every known build, and would not had the published table changed shape. */
    return layout->offset[CODE_NAME] == layout->offset[CODE_FILE] + sizeof(void *) &&
           layout->offset[STRING_STATE] == layout->offset[STRING_LENGTH] + 2 * sizeof(void *);
}

bool python_layout_init(struct python_layout *layout, unsigned long version, const char *runtime) {
    unsigned major = version >> 24, minor = (version >> 16) & 0xff, level = (version >> 4) & 0xf;
    if (major != 3 || minor < OLDEST_MINOR || minor > NEWEST_MINOR || level < RELEASE_CANDIDATE)
        return false;

    *layout = (struct python_layout){.minor = minor};
    for (unsigned field = 0; field < PYTHON_FIELD_COUNT; field++)
        layout->offset[field] = cells[field][minor - OLDEST_MINOR];
    return minor < FIRST_PUBLISHING_MINOR || read_published(layout, version, runtime);
}
