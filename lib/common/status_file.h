/* The status file: what a process publishes while it runs, in memory that it shares with the file.
 *
 *     header | block | block | ...      up to header.used
 *                ▲
 *                └── type, size, sequence, and the fields of its type
 *
 * Blocks are added and never moved, so one names another by its offset; 0 is none. Each has one
 * writer at a time, which makes `sequence` odd while it writes. A reader takes a copy as true only
 * if the sequence was even, and the same before and after. Readers write nothing, so the process
 * never waits for one. Times are nanoseconds since the start that the log's header gives. */
#pragma once

#include "lib/common/options.h"
#include "lib/common/procfs.h"

#include <stdatomic.h>
#include <stdint.h>

#define STATUS_MAGIC "ctxsan-s"
#define STATUS_SUFFIX ".status"
#define STATUS_COPY_SUFFIX ".status-copy" /* of a linked file, for the other hosts */

/* Where the file is, behind a link, when the log's file system is not safe to map. */
#define STATUS_SHARED_PREFIX "/dev/shm/ctxsan-"

enum {
    STATUS_VERSION = 1,
    STATUS_MOST_BYTES = 16 << 20,
    STATUS_ALIGNMENT = 8,
    LONGEST_STATUS_TEXT = 4096,
    UUID_SIZE = 16,
    PLOT_SERIES = 6,
    PLOT_SPANS = 128,
    LOAN_SLOTS = 32,
    MAX_AWAITED = 16
};

/* Where memory lies: on the GPU with that ordinal, or in one of these. Managed memory moves. */
enum {
    PLACE_PINNED = MAX_DEVICES,
    PLACE_MANAGED,
    PLACE_COUNT
};

enum memory_kind {
    MEMORY_PLAIN = 1,
    MEMORY_MANAGED,
    MEMORY_PINNED,
    MEMORY_ARRAY,
    MEMORY_POOL,
    MEMORY_POOL_SPARE, /* what a pool has reserved beyond its allocations */
    MEMORY_PHYSICAL,   /* of cuMemCreate */
    MEMORY_KIND_COUNT
};

extern const char *const memory_kind_names[MEMORY_KIND_COUNT];

struct status_header {
    char magic[sizeof STATUS_MAGIC - 1];
    uint32_t version;
    _Atomic uint32_t used;
    int32_t pid, rank;
    uint32_t partial;           /* some block found no room */
    uint32_t copied_running;    /* in a copy: the process was running */
    int64_t copied_at;          /* in a copy: nanoseconds since 1970 */
    uint64_t pid_namespace;     /* its inode */
    char boot_id[BOOT_ID_SIZE]; /* only under the same kernel is the file sure to be up to date */
    uint64_t run;               /* a hash of its name */
    uint32_t places[PLACE_COUNT];
};

enum block_type {
    BLOCK_TEXT = 1,
    BLOCK_MODULE,
    BLOCK_FRAME,
    BLOCK_STACK,
    BLOCK_THREAD,
    BLOCK_HOLDER,
    BLOCK_PLACE,
    BLOCK_PLOT,
    BLOCK_LOANS
};

struct status_block {
    uint32_t type, size;
    _Atomic uint64_t sequence;
};

struct status_text {
    struct status_block block;
    char text[];
};

struct status_module {
    struct status_block block;
    int64_t size, mtime;
    uint32_t path, build_id, interpreter;
};

struct status_frame {
    struct status_block block;
    uint64_t offset;
    uint32_t module, function; /* only a Python frame has a function */
    int32_t line;
};

struct status_stack {
    struct status_block block;
    uint32_t id, library, count;
    uint32_t frames[];
};

struct status_launch {
    uint64_t stream, count;
    uint32_t call, kernel;
    uint32_t stack; /* an ID, as in the log */
    uint32_t reused;
    int32_t tid;
};

/* The atomic fields change without the sequence, since each is whole in itself. */
struct status_thread {
    struct status_block block;
    _Atomic uint64_t current;   /* the context's ID, shifted left by `context_shift` */
    _Atomic uint64_t launching; /* 0, or a serial number << 32 | the stack of a launch under way */
    _Atomic uint32_t call; /* the blocking call that it is in; the fields after `name` are its */
    _Atomic int32_t tid;   /* 0: the thread has ended */
    uint32_t context_shift;
    char name[16];
    uint32_t stack, reused, awaited_count, awaits_more;
    int64_t since;
    struct status_launch awaited[MAX_AWAITED];
};

/* What one stack holds of one kind, in one place, for one context or pool. A new peak would have
 * to visit every holder, so each instead saves what it had when it first changes after one. */
struct status_holder {
    struct status_block block;
    int64_t bytes, count;
    int64_t at_peak, noted_peak;
    uint32_t kind; /* 0: the block is unused */
    uint32_t place, context, stack, reused, call, library;
};

static inline int64_t holder_at_peak(const struct status_holder *holder, int64_t peak) {
    return holder->noted_peak == peak ? holder->at_peak : holder->bytes;
}

/* Allocations from a pool that still count as its spare memory, but are their holders' while they
 * are `out`, which changes without the sequence. None was out at the peak. */
struct status_loans {
    struct status_block block;
    struct status_loan {
        _Atomic uint64_t out;
        int64_t size;
        uint32_t holder, spare;
    } slots[LOAN_SLOTS];
};

struct plot_point {
    int64_t time, bytes[PLOT_SERIES];
};

/* A stretch of time: when the most was held in it, and how it ended. */
struct plot_span {
    struct plot_point high, last;
};

struct status_place {
    struct status_block block;
    int64_t bytes, peak, peak_time;
    struct plot_span open;
    uint32_t place, plot;
    uint32_t libraries[PLOT_SERIES]; /* the last stands for all further ones */
    unsigned char uuid[UUID_SIZE];
};

/* Apart from its place, which changes too often for a reader to copy this much with it. */
struct status_plot {
    struct status_block block;
    uint64_t count;
    struct plot_span spans[PLOT_SPANS];
};

/* Orders a writer's stores, and a reader's loads. ThreadSanitizer refuses C's own fence. */
static inline void status_fence(void) {
#ifdef __aarch64__
    __asm__ volatile("dmb ish" ::: "memory");
#else
    atomic_signal_fence(memory_order_seq_cst);
#endif
}

static inline void block_begin(struct status_block *block) {
    uint64_t sequence = atomic_load_explicit(&block->sequence, memory_order_relaxed);
    atomic_store_explicit(&block->sequence, sequence | 1, memory_order_relaxed);
    status_fence();
}

static inline void block_end(struct status_block *block) {
    uint64_t sequence = atomic_load_explicit(&block->sequence, memory_order_relaxed);
    atomic_store_explicit(&block->sequence, (sequence | 1) + 1, memory_order_release);
}

int64_t plot_total(const struct plot_point *point);

/* The inode of this process's PID namespace, or 0. */
uint64_t own_pid_namespace(void);
