/* What the model knows of a driver function: a row of shim/driver/entry_points.def. */
#pragma once

#include "lib/common/results.h"

#include <stddef.h>
#include <stdint.h>

enum {
    CALL_QUERY = 1 << 0,       /* its failure is a probe */
    CALL_WORK = 1 << 1,        /* it needs the current context, unless given a stream or context */
    CALL_RUNS = 1 << 2,        /* a kernel or a copy */
    CALL_CLEANUP = 1 << 3,     /* it gives something back */
    CALL_FREES = 1 << 4,       /* it ends its first handle */
    CALL_RETRIED = 1 << 5,     /* the runtime tries it first, and binds a context if it fails */
    CALL_PER_THREAD = 1 << 6,  /* the _ptsz or _ptds form */
    CALL_UNLOADS = 1 << 7,     /* it ends a CUlibrary, with its functions in every context */
    CALL_PEER = 1 << 8,        /* it works in several contexts */
    CALL_MAKES = 1 << 9,       /* it hands out handles */
    CALL_PAGEABLE = 1 << 10,   /* its pointers may be to any host memory */
    CALL_LAUNCHES = 1 << 11,   /* a kernel or a graph */
    CALL_ORDERS = 1 << 12,     /* it records an event, or has work wait for one */
    CALL_WAITS = 1 << 13,      /* its success may prove that earlier work is done */
    CALL_BLOCKS = 1 << 14,     /* it may not return until the GPU has done earlier work */
    CALL_BUILDS = 1 << 15,     /* it changes which kernels a graph or graph exec has */
    CALL_CAPTURES = 1 << 16,   /* it begins, ends or steers a stream capture */
    CALL_SHARES = 1 << 17,     /* it exports, opens or closes an IPC handle */
    CALL_CALLS_BACK = 1 << 18, /* it is given a host function */
    CALL_SETS_UP = 1 << 19,    /* it sets a primary's flags, or divides a GPU */
    CALL_CONFIGURES = 1 << 20, /* it sets a kernel's attribute, or finds a global */
    CALL_HOLDS = 1 << 21,      /* it takes or gives back memory */
    CALL_STALLS = 1 << 22,     /* it proves nothing, but may wait for earlier work */
    CALL_WRITES = 1 << 23      /* a copy or memset to the device address in its first argument */
};

enum handle_kind {
    HANDLE_NONE,
#define HANDLE(kind, name, type) HANDLE_##kind,
#include "lib/common/handles.def"
#undef HANDLE
    HANDLE_KIND_COUNT
};

enum role {
/* A handle, passed by value. */
#define HANDLE(kind, name, type) ROLE_##kind = HANDLE_##kind,
#include "lib/common/handles.def"
#undef HANDLE
    /* A structure that holds handles. */
    ROLE_LAUNCH_CONFIG,
    ROLE_KERNEL_PARAMS,
    ROLE_COPY_PEER,
    ROLE_COPY_2D,
    ROLE_COPY_3D,
    ROLE_RESOURCE_DESC,
    ROLE_MEMSET_PARAMS,
    ROLE_NODE_PARAMS,
    /* A list of such structures, as long as the call's ROLE_COUNT. */
    ROLE_LAUNCH_LIST,
    ROLE_COPY_LIST,
    ROLE_MAP_LIST,
    /* A launch's dynamic shared memory. */
    ROLE_SHARED_BYTES,
    /* What describes the output. Sizes multiply. */
    ROLE_SIZE,
    ROLE_SIZE_OUT,
    ROLE_COUNT,
    ROLE_COUNT_OUT,
    ROLE_NAME,
    ROLE_NODE_PARAMS_OUT,
    ROLE_FRAME_OUT,
    /* Where a new handle is stored. */
    ROLE_NEW = 64,
#define HANDLE(kind, name, type) ROLE_NEW_##kind = ROLE_NEW + HANDLE_##kind,
#include "lib/common/handles.def"
#undef HANDLE
};

enum {
    MAX_PARAMETERS = 16,
    MAX_ROLES = 6,
    MAX_INPUTS = MAX_ROLES + 1,
    LAST_DEFAULT_STREAM = 2 /* NULL, CU_STREAM_LEGACY and CU_STREAM_PER_THREAD */
};

struct call {
    const char *symbol, *name;
    int since;
    unsigned flags;
    struct {
        uint8_t index, role;
    } roles[MAX_ROLES]; /* ended by role 0 */
};

/* The handles that one call was given, without NULLs and default streams. */
struct inputs {
    unsigned count;
    bool streamed;    /* it takes a stream, if only a default one */
    uintptr_t target; /* the stream or context that it names to work on, or 0 */
    struct input {
        enum handle_kind kind;
        uintptr_t handle;
    } items[MAX_INPUTS];
};

/* The handles that a successful call handed out. */
struct outputs {
    enum handle_kind kind;
    const uintptr_t *handles;
    size_t count;
    size_t size;      /* of memory; 0 if the call does not tell */
    const char *name; /* of a function, kernel or global, or NULL */
};

extern const char *const handle_kind_names[HANDLE_KIND_COUNT];

/* The stream in a CUlaunchConfig, which may be NULL. */
enum {
    LAUNCH_CONFIG_STREAM_OFFSET = 32
};

static inline uintptr_t call_launch_stream(uintptr_t config) {
    return config ? *(const uintptr_t *)(config + LAUNCH_CONFIG_STREAM_OFFSET) : 0;
}

/* The event among the attributes of a CUlaunchConfig, or 0. */
uintptr_t call_launch_event(uintptr_t config);

static inline bool handle_is_numbered(enum handle_kind kind) {
    return kind == HANDLE_TEXTURE || kind == HANDLE_SURFACE;
}

/* Whether the parameter may stand for something dead that its own value does not give away. */
static inline bool role_hides_handles(enum role role) {
    return handle_is_numbered((enum handle_kind)role) ||
           (role > ROLE_LAUNCH_CONFIG && role <= ROLE_MAP_LIST);
}

/* Programs ask in order to find out, and expect some questions to fail. An export is no question.
 */
static inline bool call_is_probe(const struct call *call) {
    return (call->flags & (CALL_QUERY | CALL_SHARES)) == CALL_QUERY;
}

static inline bool call_destroys_stream(const struct call *call) {
    return (call->flags & CALL_FREES) && call->roles[0].role == ROLE_STREAM;
}

void call_inputs(const struct call *call, const uintptr_t *arguments, struct inputs *inputs);

/* Every call is one part, except those that take a list. False past the last part. */
bool call_part_inputs(const struct call *call, const uintptr_t *arguments, unsigned part,
                      struct inputs *inputs);

struct outputs call_outputs(const struct call *call, const uintptr_t *arguments);
uintptr_t inputs_first(const struct inputs *inputs, enum handle_kind kind);

/* Whether a free that gave this result left its handle alive. Shutdown and the errors of earlier
 * kernels do not count: the program has done its part, and can do no more. */
bool result_is_refusal(int result);
