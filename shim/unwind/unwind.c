#include "shim/unwind/unwind.h"

#include "shim/host/settings.h"
#include "shim/unwind/go.h"
#include "shim/unwind/loaded_objects.h"
#include "shim/unwind/python.h"

#include <execinfo.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

enum {
    OWN_FRAMES = 14,     /* at most, in a build without optimisation */
    EXIT_CODE_SIZE = 64, /* exit() is little more than a call */
    YIELDING = 500,      /* naps that a thread waits for a fork, which may be waiting for it */
    PATIENCE = 20000     /* naps that a fork waits for the unwinder */
};

extern const char __ehdr_start[] __attribute__((visibility("hidden")));
extern const char __etext[] __attribute__((visibility("hidden")));

static _Atomic unsigned unwinding, forks_waiting;
static _Atomic bool python_seen;

/* In place of a handle in a thread's sites: Python frames lay behind a call from this place. */
#define UNDER_PYTHON UINTPTR_MAX

static void nap(void) {
    usleep(50);
}

static void enter_unwinder(void) {
    unwinding++;
    for (unsigned naps = 0; forks_waiting && naps < YIELDING; naps++) {
        unwinding--;
        nap();
        unwinding++;
    }
}

void unwind_pause(void) {
    forks_waiting++;
    for (unsigned naps = 0; unwinding && naps < PATIENCE; naps++)
        nap();
}

void unwind_resume(bool in_child) {
    if (in_child)
        unwinding = forks_waiting = 0;
    else
        forks_waiting--;
}

static bool is_ours(const void *address) {
    return (const char *)address >= __ehdr_start && (const char *)address < __etext;
}

/* Returns where the program's frames start. A sanitizer's backtrace adds one of its own first. */
static unsigned skip_own(void *const *addresses, unsigned count) {
    unsigned first = 0;
    while (first < count && !is_ours(addresses[first]))
        first++;
    while (first < count && is_ours(addresses[first]))
        first++;
    return first;
}

struct assembly {
    const struct frame *frames[2 * MAX_STACK_DEPTH];
    unsigned count;
};

static void add_frame(struct assembly *assembly, const struct frame *frame) {
    if (frame)
        assembly->frames[assembly->count++] = frame;
}

static void add_python_frame(void *user, const struct python_frame *frame) {
    add_frame(user, stacks_python_frame(model.stacks, frame->file, frame->function, frame->line));
}

static void log_python(const struct python_info *python) {
    static unsigned logged_in;
    if (!*python->version || logged_in == model.log.generation)
        return;
    logged_in = model.log.generation;
    log_begin(&model.log, LOG_RECORD, "python");
    log_string(&model.log, "version", python->version);
    log_flag(&model.log, "supported", python->supported);
    log_end(&model.log);
}

/* libc starts every thread, and is one frame from the start of the main one. */
static bool reaches_start(const struct frame *const *native, unsigned count) {
    for (unsigned i = count < 2 ? 0 : count - 2; i < count; i++)
        if (native[i] && native[i]->module && native[i]->module->origin == ORIGIN_SYSTEM)
            return true;
    return false;
}

static void mark_under_python(struct caller caller) {
    python_seen = true;
    if (local.self && caller.address)
        site_cache_store(&local.self->sites,
                         &(struct site){unwind_plain_place(caller, 0), UNDER_PYTHON, 0, 0});
}

/* Keeps `depth` frames of each kind, the Python ones where the interpreter was entered. */
static struct stack *assemble(const struct frame *const *native, unsigned count,
                              unsigned first_interpreted, unsigned depth, bool walk) {
    static struct assembly assembly;
    assembly.count = 0;
    count = count < depth ? count : depth;
    unsigned split = first_interpreted < count ? first_interpreted : count;
    for (unsigned i = 0; i < split; i++)
        add_frame(&assembly, native[i]);
    if (walk)
        python_walk(depth, add_python_frame, &assembly);
    for (unsigned i = split; i < count; i++)
        add_frame(&assembly, native[i]);
    return stacks_add(model.stacks, assembly.frames, assembly.count);
}

static void load_unwinder(void) {
    static _Atomic bool loaded;
    void *address;
    /* The first call loads libgcc_s, and must not keep a fork waiting for the loader's lock. */
    if (!loaded)
        loaded = backtrace(&address, 1);
}

uint32_t unwind_stack(struct caller caller, bool may_shorten) {
    enum {
        LEAST_UNWOUND = 32 /* enough to find the library and exit, however few frames are kept */
    };
    void *buffer[MAX_STACK_DEPTH + OWN_FRAMES], **addresses = buffer;
    const struct frame *frames[MAX_STACK_DEPTH + OWN_FRAMES];
    unsigned depth = settings.stack_depth;
    unsigned most = (depth < LEAST_UNWOUND ? LEAST_UNWOUND : depth) + OWN_FRAMES;

    load_unwinder();
    enter_unwinder();
    const struct python_info *python = python_find();
    unsigned count = go_extend(buffer, (unsigned)backtrace(buffer, (int)most), most);
    bool cut = count == most;
    unsigned own = skip_own(buffer, count);
    addresses += own;
    count -= own;
    if (!count && caller.address) {
        addresses = buffer;
        addresses[count++] = (void *)caller.address;
    }
    unsigned first_interpreted = objects_to_frames(addresses, count, frames, python->address);
    unwinding--;

    bool exiting = false;
    for (unsigned i = 0; i < count; i++)
        exiting |= (uintptr_t)addresses[i] - (uintptr_t)exit < EXIT_CODE_SIZE;
    lock();
    log_python(python);
    /* A thread outside the interpreter may have lent its Python state to another, whose frames
     * change as we read them. */
    bool under_python =
        python->supported && (first_interpreted < count || cut || !reaches_start(frames, count));
    if (under_python)
        mark_under_python(caller);
    if (may_shorten && stacks_are_scarce(model.stacks))
        depth = depth < 4 ? depth : 4;
    struct stack *stack = assemble(frames, count, first_interpreted, depth, under_python);
    if (stack)
        stack->exiting |= exiting;
    else if (count)
        log_lose(&model.log, LOG_RECORD, "there is no room for more stacks", 1);
    if (local.self)
        prctl(PR_GET_NAME, local.self->who.name);
    unlock();
    return stack ? stack->id : 0;
}

static bool is_under_python(const struct thread *thread, struct caller caller) {
    return RELAXED_LOAD(python_seen) &&
           site_cache_slot(&thread->sites, unwind_plain_place(caller, 0), UNDER_PYTHON)->place;
}

uintptr_t unwind_place(const struct thread *thread, struct caller caller, enum op op) {
    if (settings.all_stacks)
        return 0;
    uintptr_t place = unwind_plain_place(caller, op);
    /* Every line of a Python program reaches a binding by the same native frames. */
    return is_under_python(thread, caller) ? hash_mix(place, python_position()) | 1 : place;
}
