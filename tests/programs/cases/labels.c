/* Labels and ignored checks, through the public header. */
#include "shim/ctxsan.h"
#include "tests/programs/common/steps.h"

#include <pthread.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static void destroy_twice(void) {
    create_floating(&a);
    MUST(cuCtxDestroy(a));
    SHOW(cuCtxDestroy(a)); /* @again */
}

static void pop_nothing(void) {
    SHOW(cuCtxPopCurrent(&popped)); /* @popped */
}

PROGRAM(labels_without_cuda) {
    ctxsan_label_pop();
    ctxsan_label_push("outer");
    ctxsan_thread_label_push(NULL);
    ctxsan_ignore_push("*");
    MUST(ctxsan_flush() || ctxsan_finding_count() || ctxsan_faulty_calls() || ctxsan_synchronize());
}

PROGRAM(labels_nest) {
    ctxsan_thread_label_push("own");
    ctxsan_label_push("outer");
    initialise();
    ctxsan_label_push("gone");
    ctxsan_label_pop();
    ctxsan_label_push("in\"ner\n\xff");
    destroy_twice();
    ctxsan_thread_label_pop();
    for (int i = 0; i < 5; i++)
        ctxsan_label_pop();
    pop_nothing();
}

static void label_worker(void) {
    current();
    ctxsan_thread_label_push("worker's");
}

SCENARIO(labels_of_threads) {
    on_worker(label_worker);
    ctxsan_label_push("everyone's");
    ctxsan_thread_label_push("main's");
    on_worker(destroy_twice);
    pop_nothing();
    end_worker();
}

PROGRAM(labels_across_fork) {
    ctxsan_label_push("starting");
    initialise();
    ctxsan_label_pop();
    ctxsan_label_push("forking");
    fflush(stdout);
    if (!fork()) {
        ctxsan_label_push("child");
        SHOW(cuDevicePrimaryCtxRetain(&primary, 0));
        exit(0);
    }
    MUST(wait(NULL) < 0);
}

SCENARIO(labels_too_deep_and_too_long) {
    char text[2000] = {0};
    for (size_t i = 0; i + 3 < sizeof text; i += 3)
        memcpy(text + i, "上", sizeof "上");
    ctxsan_label_push(text);
    for (int i = 0; i < 100; i++)
        ctxsan_label_push("deeper");
    for (int i = 0; i < 100; i++)
        ctxsan_label_pop();
    destroy_twice();
}

static long resident_kib(void) {
    char line[100] = "";
    FILE *file = fopen("/proc/self/statm", "r");
    MUST(!file || !fgets(line, sizeof line, file) || fclose(file));
    return strtol(line + strcspn(line, " "), NULL, 10) * (sysconf(_SC_PAGESIZE) / 1024);
}

static void *label_and_exit(void *text) {
    ctxsan_thread_label_push(text);
    return NULL;
}

static void serve(long first, long end) {
    for (long request = first; request < end; request++) {
        char text[400];
        pthread_t thread;
        snprintf(text, sizeof text, "request %0300ld", request);
        ctxsan_label_push(text);
        MUST(cuCtxPushCurrent(b) || cuCtxPopCurrent(&popped));
        if (request % 100 == 0)
            MUST(pthread_create(&thread, NULL, label_and_exit, text) || pthread_join(thread, NULL));
        ctxsan_label_pop();
    }
}

SCENARIO(labels_for_a_month) {
    ctxsan_label_push("the first client");
    create_floating(&a);
    ctxsan_label_pop();
    ctxsan_ignore_push("context-leak");
    create_floating(&b);
    ctxsan_ignore_pop();
    create_floating(&primary);
    ctxsan_label_push("the closer");
    MUST(cuCtxDestroy(primary));
    ctxsan_label_pop();
    serve(0, 50000);
    long before = resident_kib();
    serve(50000, number_argument(0));
    printf("  %s\n", resident_kib() - before < 1024 ? "flat" : "grown");
    SHOW(cuCtxDestroy(primary));
}

static _Atomic int stop;

static void label_many(int count) {
    static _Atomic long serial;
    for (int i = 0; i < count; i++) {
        char text[40];
        snprintf(text, sizeof text, "request %ld", serial++);
        ctxsan_thread_label_push(text);
        ctxsan_thread_label_pop();
    }
}

static void *label_until_stopped(void *unused) {
    while (!stop)
        label_many(100);
    return unused;
}

PROGRAM(labels_while_forking) {
    pthread_t threads[2];
    ctxsan_label_push("parent's");
    for (int i = 0; i < 2; i++)
        MUST(pthread_create(&threads[i], NULL, label_until_stopped, NULL));
    for (int round = 0, status; round < 20; round++) {
        if (!fork()) {
            label_many(10000);
            initialise();
            pop_nothing();
            _exit(0);
        }
        MUST(wait(&status) < 0 || status);
    }
    stop = 1;
    for (int i = 0; i < 2; i++)
        MUST(pthread_join(threads[i], NULL));
}

SCENARIO(ignored_on_one_thread) {
    MUST(ctxsan_ignore_push("no-context, unbalanced-pop"));
    MUST(ctxsan_ignore_push("double-destroy"));
    destroy_twice();
    pop_nothing();
    MUST(ctxsan_finding_count());
    on_worker(pop_nothing);
    end_worker();
    ctxsan_ignore_pop();
    ctxsan_ignore_pop();
}

SCENARIO(ignored_until_the_pop) {
    MUST(ctxsan_ignore_push("*"));
    MUST(ctxsan_ignore_push("no-such-check") != -ctxsan_active());
    ctxsan_ignore_pop();
    for (int round = 0; round < 2; round++) {
        destroy_twice();
        puts("  survived");
        fflush(stdout);
        ctxsan_ignore_pop();
    }
}

/* Each request makes a fault that is ignored, and a call that fails. */
SCENARIO(excused_in_each_request) {
    create_floating(&b);
    for (long request = 0; request < 10000; request++) {
        char text[40];
        snprintf(text, sizeof text, "request %ld", request);
        ctxsan_label_push(text);
        ctxsan_ignore_push("unbalanced-pop");
        MUST(!cuCtxPopCurrent(&popped));
        ctxsan_ignore_pop();
        MUST(cuCtxPushCurrent(b) || !cuMemFree(1234) || cuCtxPopCurrent(&popped));
        ctxsan_label_pop();
    }
    MUST(cuCtxDestroy(b));
    destroy_twice();
}
