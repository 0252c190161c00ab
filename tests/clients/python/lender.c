/* Embeds the libpython given, lends the main thread's Python state to a worker, and calls CUDA
 * while the worker runs Python code. It leaks its context. */
#include "tools/sim/driver_api.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static const char script[] = "import os\n"
                             "def deep(n): return deep(n - 1) if n else 0\n"
                             "os.write(%d, b'!')\n"
                             "for _ in range(3000): deep(500); exec('(lambda: deep(3))()')\n";

static void *python;
static int running[2];
static atomic_bool done;

#define PYTHON(name, type) ((type)dlsym(python, #name))

static void *borrow(void *state) {
    char code[sizeof script + 16];
    snprintf(code, sizeof code, script, running[1]);
    PYTHON(PyEval_RestoreThread, void (*)(void *))(state);
    if (PYTHON(PyRun_SimpleString, int (*)(const char *))(code))
        exit(2);
    done = true;
    return NULL;
}

int main(int argc, char **argv) {
    CUcontext context;
    pthread_t worker;
    char signal;
    if (argc != 2 || !(python = dlopen(argv[1], RTLD_NOW | RTLD_GLOBAL)) || pipe(running))
        return 2;
    PYTHON(Py_InitializeEx, void (*)(int))(0);
    pthread_create(&worker, NULL, borrow, PYTHON(PyEval_SaveThread, void *(*)(void))());
    if (read(running[0], &signal, 1) != 1 || cuInit(0) || cuCtxCreate_v2(&context, 0, 0))
        return 2;
    while (!done)
        if (cuCtxPushCurrent_v2(context) || cuCtxPopCurrent_v2(&context))
            return 2;
    return pthread_join(worker, NULL);
}
