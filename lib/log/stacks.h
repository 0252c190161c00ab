/* Call stacks, each kept once and known by a small number. Nothing here is ever freed. */
#pragma once

#include "lib/common/hash.h"
#include "lib/common/origin.h"

#include <stdbool.h>

enum {
    LIBRARY_BITS = 10,
    UNKNOWN_LIBRARY = (1 << LIBRARY_BITS) - 1, /* no library has the ID 0 */
    STACK_BITS = 16,
    MAX_BUILD_ID = 32
};

struct library {
    UT_hash_handle hh;
    const char *name;
    unsigned id;
};

/* A loaded ELF file, or a Python source file. */
struct module {
    UT_hash_handle hh;
    uint64_t key;
    const char *path;
    char build_id[2 * MAX_BUILD_ID + 1];
    int64_t size, mtime;
    uint32_t id;
    unsigned logged_in; /* the log that has its record, if that is the present one */
    enum origin origin;
    const struct library *library;
    bool interpreter;
    bool importer; /* Python's import machinery */
};

/* A frame: a return address in a module, or a line of Python. */
struct frame {
    UT_hash_handle hh;
    uint64_t key;
    struct module *module; /* NULL for code that no file holds */
    uint64_t offset;
    const char *function; /* Python only */
    int line;
};

/* What the names of a stack's functions tell; worked out only when a call fails. */
struct stack_names {
    bool known;
    bool unnamed;      /* the function that made the call has no symbol */
    bool from_runtime; /* the CUDA runtime made the call */
    bool real_work;    /* on behalf of something more than a query or a clean-up */
};

struct stack {
    UT_hash_handle hh;
    uint32_t id;
    unsigned logged_in;
    const struct library *library; /* the first caller outside the runtime and bindings */
    const struct library *holder;  /* who answers for a primary reference taken here */
    uint64_t site;
    bool exiting, importing;
    struct stack_names names;
    unsigned count;
    const struct frame *frames[];
};

struct stacks {
    struct library *libraries;
    struct module *modules;
    struct frame *frames;
    struct stack *by_frames, **by_id;
    uint32_t count, module_count, library_count;
    size_t bytes;
};

/* These return NULL without memory, or once stacks fill their share of it. */

/* `key` tells the file from all others. The caller fills in a new module's identity. */
struct module *stacks_find_module(const struct stacks *stacks, uint64_t key);
struct module *stacks_add_module(struct stacks *stacks, uint64_t key, const char *path,
                                 bool python);
const struct frame *stacks_native_frame(struct stacks *stacks, struct module *module,
                                        uint64_t offset);
const struct frame *stacks_python_frame(struct stacks *stacks, const char *file,
                                        const char *function, int line);
struct stack *stacks_add(struct stacks *stacks, const struct frame *const *frames, unsigned count);

/* For calls that may come from anywhere, such as allocations. Once stacks are scarce it keeps only
 * the frames that tell most, and in the end none, to leave room for those of contexts and faults.
 */
struct stack *stacks_add_sparingly(struct stacks *stacks, const struct frame *const *frames,
                                   unsigned count);

/* In a forked child, as for memory_abandon. Every stack keeps its ID. */
void stacks_abandon_tables(struct stacks *stacks);

struct stack *stacks_find(const struct stacks *stacks, uint32_t id);
