/* Calls that reach the driver from one place and at one depth, through different callers. The last
 * call's memory is used after its context has ended. */
#include "tests/programs/common/steps.h"

#include <alloca.h>
#include <signal.h>

#define FRAME static __attribute__((noinline))
#define NO_TAIL_CALL() __asm__ volatile("")

enum {
    TIMES = 200
};

FRAME void allocate(void) {
    MUST(cuMemAlloc(&mem, BYTES));
    NO_TAIL_CALL();
}

// NOLINTNEXTLINE(misc-no-recursion): the twins part this far above the call
FRAME void descend(int depth) {
    depth ? descend(depth - 1) : allocate();
    NO_TAIL_CALL();
}

FRAME void make_scratch(int depth) {
    descend(depth); /* @scratch */
    NO_TAIL_CALL();
}

FRAME void make_weights(int depth) {
    descend(depth); /* @weights */
    __asm__ volatile("nop");
}

static void use_after_the_end(void) {
    MUST(cuCtxDestroy(a));
    create(&b);
    SHOW(cuMemsetD8(mem, 0, BYTES));
    MUST(cuCtxDestroy(b));
}

static void twins(int depth) {
    create(&a);
    for (int i = 0; i < TIMES; i++)
        make_scratch(depth);
    make_weights(depth);
    use_after_the_end();
}

SCENARIO(twins_near_the_call) {
    twins(0);
}

SCENARIO(twins_far_above_the_call) {
    twins(50);
}

FRAME void with_room(size_t bytes, void (*then)(size_t), size_t rest) {
    volatile char *room = alloca(bytes);
    room[0] = 0;
    then(rest);
    NO_TAIL_CALL();
}

FRAME void allocate_below(size_t bytes) {
    volatile char *room = alloca(bytes);
    room[0] = 0;
    allocate();
    NO_TAIL_CALL();
}

/* The two frames of variable size always add up to the same, so the call never moves. */
SCENARIO(twins_with_frames_of_changing_size) {
    create(&a);
    for (size_t i = 0; i < TIMES; i++)
        with_room(256 * (1 + i % 4), allocate_below, 256 * (4 - i % 4)); /* @scratch */
    with_room(512, allocate_below, 768);                                 /* @weights */
    use_after_the_end();
}

static void on_signal(int number) {
    (void)number;
    allocate();
    NO_TAIL_CALL();
}

FRAME void interrupt_scratch(void) {
    raise(SIGUSR1); /* @scratch */
    NO_TAIL_CALL();
}

FRAME void interrupt_weights(void) {
    raise(SIGUSR1); /* @weights */
    __asm__ volatile("nop");
}

/* What lies above a signal's frame cannot be checked. */
SCENARIO(twins_above_a_signal) {
    create(&a);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal}, NULL);
    for (int i = 0; i < TIMES; i++)
        interrupt_scratch();
    interrupt_weights();
    use_after_the_end();
}
