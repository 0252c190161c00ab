#include "shim/unwind/unwind.h"

#include "shim/host/loaded_symbols.h"
#include "shim/host/settings.h"
#include "shim/unwind/go.h"
#include "shim/unwind/loaded_objects.h"
#include "shim/unwind/native_frames.h"
#include "shim/unwind/python.h"

#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

enum {
    LEAST_UNWOUND = 32,  /* enough to find the library and exit, however few frames are kept */
    EXIT_CODE_SIZE = 64, /* exit() is little more than a call */
    YIELDING = 500,      /* naps that a thread waits for a fork, which may be waiting for it */
    PATIENCE = 20000     /* naps that a fork waits for the unwinder */
};

static _Atomic unsigned unwinding, forks_waiting;
_Atomic uint64_t unwind_unloads;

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
    if (!in_child) {
        forks_waiting--;
        return;
    }
    unwinding = forks_waiting = 0;
    unwind_unloads -= unwind_unloads % UNLOAD_DONE;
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

/* Under the lock. Keeps `depth` frames of each kind, the Python ones where the interpreter was
 * entered. */
static void assemble(struct unwound *unwound, const struct frame *const *native, unsigned count,
                     unsigned first_interpreted) {
    static struct assembly assembly;
    if (local.self)
        prctl(PR_GET_NAME, local.self->who.name);
    unsigned depth = settings.stack_depth;
    assembly.count = 0;
    count = count < depth ? count : depth;
    unsigned split = first_interpreted < count ? first_interpreted : count;
    for (unsigned i = 0; i < split; i++)
        add_frame(&assembly, native[i]);
    if (unwound->python)
        python_walk(depth, add_python_frame, &assembly);
    for (unsigned i = split; i < count; i++)
        add_frame(&assembly, native[i]);
    unwound->frames = assembly.frames;
    unwound->frame_count = assembly.count;
}

/* Takes the lock, and keeps it: the frames last only so long. */
static struct unwound unwind_and_lock(struct caller caller, struct native_frames *native) {
    const struct frame *frames[MAX_STACK_DEPTH];
    unsigned most = settings.stack_depth < LEAST_UNWOUND ? LEAST_UNWOUND : settings.stack_depth;
    native_frames_prepare(); /* a fork must not be kept waiting for the loader's lock */
    enter_unwinder();
    const struct python_info *python = python_find();
    native_frames_read(native, caller, most);
    unsigned count =
        go_extend(native->addresses, native->count, most, native->outermost_frame_pointer);
    unsigned first_interpreted =
        objects_to_frames(native->addresses, count, frames, python->address);
    /* A thread outside the interpreter may have lent its Python state to another, whose frames
     * change as we read them. */
    bool under_python = python->supported && (first_interpreted < count || count == most ||
                                              !reaches_start(frames, count));
    struct unwound unwound = {.address = caller.address,
                              .position = (const uintptr_t *)caller.stack,
                              .links = native->links,
                              .link_count = native->link_count,
                              .python = under_python,
                              .partial = native->link_count + 1 < count,
                              .python_position =
                                  under_python ? python_position(settings.stack_depth) : 0};
    unwinding--;

    for (unsigned i = 0; i < count; i++)
        unwound.exiting |= (uintptr_t)native->addresses[i] - (uintptr_t)exit < EXIT_CODE_SIZE;
    lock();
    log_python(python);
    assemble(&unwound, frames, count, first_interpreted);
    return unwound;
}

/* A new line of Python mostly calls through native frames that another line has shown already, and
 * those are the dear ones to find. Like unwind_and_lock, if it returns true. */
static bool borrow_native_frames_and_lock(struct thread *thread, struct caller caller,
                                          struct unwound *unwound) {
    const struct chain *chain = python_is_permanent() ? unwind_find_chain(thread, caller) : NULL;
    const struct known_stack *sibling = chain && !chain->partial ? chain->stack : NULL;
    if (!sibling || !sibling->has_python)
        return false;
    const struct frame *frames[MAX_STACK_DEPTH];
    unsigned count = 0, first_interpreted = 0;
    for (unsigned i = 0; i < sibling->count; i++) {
        if (sibling->frames[i]->function)
            first_interpreted = count;
        else
            frames[count++] = sibling->frames[i];
    }
    *unwound = (struct unwound){.address = caller.address,
                                .position = (const uintptr_t *)caller.stack,
                                .links = chain->links,
                                .link_count = chain->count,
                                .python = true,
                                .python_position = python_position(settings.stack_depth),
                                .exiting = sibling->exiting};
    const struct python_info *python = python_find();
    lock();
    log_python(python);
    assemble(unwound, frames, count, first_interpreted);
    return true;
}

uint32_t unwind_stack(void) {
    struct native_frames native;
    struct unwound unwound = unwind_and_lock((struct caller){0}, &native);
    struct stack *stack = stacks_add(model.stacks, unwound.frames, unwound.frame_count);
    unlock();
    return stack ? stack->id : 0;
}

struct known_stack *unwind_into_cache(struct thread *thread, struct caller caller, uintptr_t tag) {
    struct native_frames native;
    struct unwound unwound;
    if (!borrow_native_frames_and_lock(thread, caller, &unwound))
        unwound = unwind_and_lock(caller, &native);
    unwound.tag = tag;
    /* What is learnt while a library is being unloaded is good for this call alone. */
    uint64_t unloads = unwind_unloads;
    if (thread->known.unloads != unloads)
        stack_cache_forget(&thread->known, unloads % UNLOAD_DONE ? UINT64_MAX : unloads);
    struct known_stack *known = stack_cache_add(&thread->known, &unwound);
    if (!known)
        model_out_of_memory(&model);
    unlock();
    return known;
}

uint64_t unwind_python_position(void) {
    if (python_is_permanent())
        return python_position(settings.stack_depth);
    enter_unwinder(); /* it asks the loader whether the interpreter is still there */
    uint64_t position = python_position(settings.stack_depth);
    unwinding--;
    return position;
}

void unwind_before_unload(void) {
    unwind_unloads++;
}

void unwind_after_unload(bool unloaded) {
    unwind_unloads += unloaded ? UNLOAD_DONE - 1 : UINT64_MAX;
    if (unloaded)
        model_advance(&model);
}

uint64_t unwind_loader_state(void) {
    enter_unwinder();
    uint64_t epoch = symbol_epoch();
    unwinding--;
    return epoch;
}
