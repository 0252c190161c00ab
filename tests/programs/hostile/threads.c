/* CUDA calls at the awkward moments of a thread's or a library's life. */
#include "tests/programs/hostile/load.h"

#include <dlfcn.h>
#include <pthread.h>

enum {
    SMALL_STACK = 64 << 10,
    LARGE_STACK = 1 << 20
};

/* What C++ uses for the destructor of a thread_local. */
int __cxa_thread_atexit_impl(void (*destructor)(void *), void *object, void *library);
extern void *__dso_handle;

static pthread_key_t key;
static int calls_survived;

/* The stand-in has no cancellation point, so only one of the shim's could end this early. */
static void *call_with_cancel_pending(void *unused) {
    pthread_cancel(pthread_self());
    correct_round();
    calls_survived++;
    work_without_context();
    calls_survived++;
    pthread_testcancel();
    calls_survived++;
    return unused;
}

SCENARIO(cancelled_thread) {
    run_on_thread(call_with_cancel_pending, LARGE_STACK);
    SHOW(calls_survived);
    plant_fault();
}

/* Setting the key again makes glibc call this in every round, also after the shim's destructor. */
static void key_destructor(void *value) {
    correct_round();
    calls_survived++;
    pthread_setspecific(key, value);
}

static void local_destructor(void *unused) {
    (void)unused;
    correct_round();
    calls_survived++;
}

static void *arm_destructors(void *unused) {
    MUST(pthread_setspecific(key, &key));
    MUST(__cxa_thread_atexit_impl(local_destructor, NULL, &__dso_handle));
    return unused;
}

static void *work_and_arm_destructors(void *unused) {
    correct_round();
    return arm_destructors(unused);
}

SCENARIO(thread_destructors) {
    correct_round();
    MUST(pthread_key_create(&key, key_destructor));
    for (int i = 0; i < 10; i++)
        run_on_thread(i % 2 ? arm_destructors : work_and_arm_destructors, LARGE_STACK);
    SHOW(calls_survived);
    plant_fault();
}

static void pop_both(void *unused) {
    (void)unused;
    MUST(cuCtxPopCurrent(&popped));
    MUST(cuCtxPopCurrent(&popped));
}

static void *push_twice(void *unused) {
    MUST(pthread_setspecific(key, &key));
    MUST(cuCtxPushCurrent(a));
    MUST(cuCtxPushCurrent(a));
    return unused;
}

/* The shim's key is the older, so its destructor is called first. */
SCENARIO(thread_destructor_pops) {
    create_floating(&a);
    MUST(pthread_key_create(&key, pop_both));
    run_on_thread(push_twice, LARGE_STACK);
    SHOW(cuCtxDestroy(a));
}

SCENARIO(fault_in_exit_handler) {
    atexit(plant_fault);
}

static void *fault_with_little_room(void *unused) {
    volatile char frame[SMALL_STACK / 4] = {0};
    MUST(cuInit(frame[0]));
    correct_round();
    plant_fault();
    return unused;
}

PROGRAM(small_stack) {
    run_on_thread(fault_with_little_room, SMALL_STACK);
}

static void *open_plugin(const char *name) {
    void *plugin = dlopen(beside_binary(name), RTLD_NOW);
    MUST(!plugin);
    return plugin;
}

SCENARIO(constructors_under_load) {
    load_start(3, correct_round);
    for (int i = 0; i < 100; i++)
        MUST(dlclose(open_plugin("libplugin.so")));
    load_stop();
    plant_fault();
}

/* The twin is loaded where the first plugin was, and each leaks a context. */
SCENARIO(plugins_come_and_go) {
    static const char *const names[] = {"libplugin.so", "libplugin-twin.so"};
    for (int i = 0; i < 2; i++) {
        void *plugin = open_plugin(names[i]);
        CUcontext (*plugin_create)(void) = dlsym(plugin, "plugin_create");
        a = plugin_create();
        MUST(dlclose(plugin));
    }
    SHOW(cuCtxDestroy(a));
    SHOW(cuCtxDestroy(a)); /* @again */
}

PROGRAM(constructor_waits_for_a_caller) {
    open_plugin("libwaiter.so");
}
