/* A fork handler that meets the shim's lock, and a fork that runs no handlers. */
#include "tests/programs/common/steps.h"

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static pthread_mutex_t library_lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic bool stopping;

static void take(void) {
    pthread_mutex_lock(&library_lock);
}

static void give(void) {
    pthread_mutex_unlock(&library_lock);
}

/* Before the shim's constructor, as a linked library's is, so `take` runs after the shim's own. */
static void register_handlers(void) {
    pthread_atfork(take, give, give);
}

__attribute__((used, section(".preinit_array"))) static void (*early)(void) = register_handlers;

static void *allocate_under_lock(void *unused) {
    MUST(cuCtxSetCurrent(a));
    while (!stopping) {
        take();
        MUST(cuMemAlloc(&mem, BYTES));
        MUST(cuMemFree(mem));
        give();
        usleep(10);
    }
    return unused;
}

SCENARIO(fork_handler_waits_for_a_caller) {
    pthread_t thread;
    create_floating(&a);
    pthread_create(&thread, NULL, allocate_under_lock, NULL);
    for (int i = 0; i < 200; i++) {
        if (!fork())
            _exit(0);
        wait(NULL);
    }
    stopping = true;
    pthread_join(thread, NULL);
    SHOW(cuCtxDestroy(a));
}

SCENARIO(fork_without_handlers) {
    int status;
    create(&a);
    if (!syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0)) {
        cuCtxDestroy(a);
        cuCtxPopCurrent(&popped);
        _exit(0);
    }
    wait(&status);
    printf("  the child's status: %d\n", status);
    SHOW(cuCtxDestroy(a));
}
