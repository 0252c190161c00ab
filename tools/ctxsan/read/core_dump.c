#include "tools/ctxsan/read/core_dump.h"

#include "tools/ctxsan/read/core_dump_file.h"
#include "tools/ctxsan/symbols/kernel_image.h"

#include <string.h>

enum {
    MAX_PARAMETER_BYTES = 32 << 10
};

/* The start of each kind of row, as far as it is needed. */
struct grid_row {
    uint64_t id, context, function, entry, module, parent, parameter_offset;
    uint32_t type, origin, status, registers, grid[3], block[3];
};

struct sm_row {
    uint32_t id, padding, exception, has_error_pc;
    uint64_t error_pc;
};

struct block_row {
    uint64_t grid_id;
    uint32_t index[3];
};

struct warp_row {
    uint64_t error_pc;
    uint32_t id, valid_lanes, active_lanes, at_breakpoint, has_error_pc;
};

struct thread_row {
    uint64_t pc, offset;
    uint32_t lane, index[3], exception;
};

struct about_row {
    uint64_t generator;
    uint32_t versions[4], flags, time;
};

/* By the debugger API's numbers. */
static const struct exception {
    enum fault_kind kind;
    const char *text;
} exceptions[] = {
    [1] = {FAULT_ADDRESS, "an illegal address"},
    [2] = {FAULT_STACK, "a stack overflow"},
    [3] = {FAULT_STACK, "a stack overflow"},
    [4] = {FAULT_OTHER, "an illegal instruction"},
    [5] = {FAULT_ADDRESS, "an address beyond shared or local memory"},
    [6] = {FAULT_ALIGNMENT, "a misaligned address"},
    [7] = {FAULT_ADDRESS, "an address in the wrong address space"},
    [8] = {FAULT_OTHER, "a jump to an invalid address"},
    [9] = {FAULT_STACK, "a stack overflow"},
    [10] = {FAULT_ADDRESS, "an illegal address"},
    [11] = {FAULT_ALIGNMENT, "a misaligned address"},
    [12] = {FAULT_ASSERTION, "a failed assertion"},
    [13] = {FAULT_OTHER, "a failed call of the device runtime"},
    [14] = {FAULT_ADDRESS, "an illegal address"},
    [17] = {FAULT_ADDRESS, "an address beyond the cluster's shared memory"},
    [18] = {FAULT_ADDRESS, "an access to a block of the cluster that is not running"},
    [19] = {FAULT_OTHER, "an overwritten stack"},
    [20] = {FAULT_ADDRESS, "an illegal access to tensor memory"},
    [21] = {FAULT_OTHER, "a leak of tensor memory"},
};

/* What the tables say of one thread, and of all that it ran in. */
struct thread_state {
    struct thread_row thread;
    struct warp_row warp;
    struct block_row block;
    struct sm_row sm;
    struct dump_row device;
};

struct reader {
    struct dump_file *file;
    const char *cwd;
    struct gpu_fault *fault;
};

static void name_exception(struct gpu_fault *fault, uint32_t number) {
    bool known = number < COUNT_OF(exceptions) && exceptions[number].text;
    fault->kind = known ? exceptions[number].kind : FAULT_OTHER;
    fault->exception = known ? exceptions[number].text : pool_format("GPU exception %u", number);
}

/* A trap leaves no exception, only a warp at a breakpoint. */
static bool read_if_faulted(struct dump_file *file, struct dump_row row,
                            struct thread_state *state) {
    struct dump_row warp = dump_parent(file, row), block = dump_parent(file, warp);
    if (!dump_read(file, DUMP_THREADS, row, &state->thread, sizeof state->thread) ||
        !dump_read(file, DUMP_WARPS, warp, &state->warp, sizeof state->warp))
        return false;
    bool active = state->thread.lane < 32 && state->warp.active_lanes >> state->thread.lane & 1;
    if (!state->thread.exception && !(state->warp.at_breakpoint && active))
        return false;
    struct dump_row sm = dump_parent(file, block);
    state->device = dump_parent(file, sm);
    return dump_read(file, DUMP_BLOCKS, block, &state->block, sizeof state->block) &&
           dump_read(file, DUMP_SMS, sm, &state->sm, sizeof state->sm);
}

static bool find_thread(struct reader *reader, struct thread_state *found) {
    bool any = false;
    struct thread_state state;
    for (struct dump_row row = {0}; dump_next(reader->file, DUMP_THREADS, &row);) {
        if (!read_if_faulted(reader->file, row, &state))
            continue;
        reader->fault->other_grids |= any && state.block.grid_id != found->block.grid_id;
        if (!any || (state.thread.exception && !found->thread.exception))
            *found = state;
        any = true;
    }
    return any;
}

static void read_grid(struct reader *reader, const struct thread_state *state,
                      struct grid_row *grid) {
    struct gpu_fault *fault = reader->fault;
    struct dump_row row = {0};
    while (!fault->has_grid && dump_next(reader->file, DUMP_GRIDS, &row))
        fault->has_grid = dump_parent(reader->file, row).index == state->device.index &&
                          dump_read(reader->file, DUMP_GRIDS, row, grid, sizeof *grid) &&
                          grid->id == state->block.grid_id;
    if (!fault->has_grid)
        return;
    fault->grid_id = grid->id;
    memcpy(fault->grid, grid->grid, sizeof fault->grid);
    memcpy(fault->block, grid->block, sizeof fault->block);
    memcpy(fault->block_index, state->block.index, sizeof fault->block_index);
    memcpy(fault->thread_index, state->thread.index, sizeof fault->thread_index);
    size_t size;
    const void *bytes =
        dump_bytes(reader->file, dump_child(reader->file, row, DUMP_PARAMETERS), &size);
    if (bytes && size <= MAX_PARAMETER_BYTES) {
        fault->parameters = memcpy(pool_alloc(size), bytes, size);
        fault->parameter_size = size;
    }
}

/* Looks for the faulting instruction, and for an address in the kernel; either may be 0. */
static void read_code(struct reader *reader, uint64_t pc, uint64_t in_kernel) {
    struct gpu_fault *fault = reader->fault;
    for (size_t section = 0; (pc && !fault->stack) || (in_kernel && !fault->kernel);) {
        if (!(section = dump_next_section(reader->file, DUMP_IMAGE, section)))
            return;
        size_t size;
        const void *bytes = dump_bytes(reader->file, section, &size);
        struct kernel_image *image = bytes ? kernel_image_open(bytes, size, reader->cwd) : NULL;
        if (image && !fault->kernel)
            fault->kernel = kernel_image_kernel(image, in_kernel);
        if (image && !fault->stack)
            fault->stack = kernel_image_stack(image, pc);
        kernel_image_close(image);
    }
}

static bool read_live_fault(struct reader *reader) {
    struct gpu_fault *fault = reader->fault;
    struct thread_state state = {0};
    struct grid_row grid = {0};
    if (!find_thread(reader, &state))
        return false;
    name_exception(fault, state.thread.exception);
    if (!state.thread.exception) {
        fault->kind = FAULT_TRAP;
        fault->exception = "a trap";
    }
    read_grid(reader, &state, &grid);
    /* A thread's own address is that of its next instruction. */
    uint64_t pc = state.thread.pc - 1;
    if (state.warp.has_error_pc)
        pc = state.warp.error_pc;
    else if (state.sm.has_error_pc && state.sm.exception == state.thread.exception)
        pc = state.sm.error_pc;
    else
        fault->imprecise = fault->kind != FAULT_ASSERTION && fault->kind != FAULT_TRAP;
    read_code(reader, pc, fault->has_grid ? grid.entry : pc);
    return true;
}

/* A thread does not wait for its store, so it and its whole grid may be gone when that faults. */
static bool read_past_fault(struct reader *reader) {
    struct sm_row sm, best = {0};
    for (struct dump_row row = {0}; !best.has_error_pc && dump_next(reader->file, DUMP_SMS, &row);)
        if (dump_read(reader->file, DUMP_SMS, row, &sm, sizeof sm) && sm.exception)
            best = sm;
    if (!best.exception)
        return false;
    name_exception(reader->fault, best.exception);
    if (best.has_error_pc)
        read_code(reader, best.error_pc, best.error_pc);
    return true;
}

static int64_t read_time(struct dump_file *file) {
    struct about_row about = {0};
    size_t size;
    const void *bytes = dump_bytes(file, dump_next_section(file, DUMP_ABOUT, 0), &size);
    if (size >= sizeof about)
        memcpy(&about, bytes, sizeof about);
    return about.time;
}

const struct gpu_fault *core_dump_read(const char *path, const char *cwd, const char **problem) {
    struct reader reader = {dump_open(path, problem), cwd, pool_alloc(sizeof *reader.fault)};
    if (!reader.file)
        return NULL;
    reader.fault->written = read_time(reader.file);
    bool found = read_live_fault(&reader) || read_past_fault(&reader);
    dump_close(reader.file);
    *problem = found ? NULL : "shows no fault";
    return found ? reader.fault : NULL;
}
