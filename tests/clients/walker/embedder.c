/* Loads libpython late and privately, runs it, and unloads it, walking at each stage. */
#include "shim/unwind/python.h"

#include <dlfcn.h>
#include <stdio.h>

static void count_frame(void *user, const struct python_frame *frame) {
    (void)frame;
    ++*(int *)user;
}

static void look(const char *stage) {
    /* The position is asked first, as the shim's cache of stacks does. */
    int frames = python_position(64) != 0;
    bool found = python_find()->supported;
    python_walk(1, count_frame, &frames);
    printf("%s: %s %d\n", stage, found ? "found" : "none", frames);
}

int main(int argc, char **argv) {
    if (argc != 2)
        return 2;
    look("before");
    void *library = dlopen(argv[1], RTLD_NOW | RTLD_LOCAL);
    if (!library) {
        fprintf(stderr, "%s\n", dlerror());
        return 1;
    }
    look("loaded");
    ((void (*)(int))dlsym(library, "Py_InitializeEx"))(0);
    look("started");
    ((int (*)(const char *))dlsym(library, "PyRun_SimpleString"))("pass");
    ((int (*)(void))dlsym(library, "Py_FinalizeEx"))();
    look("finalized");
    dlclose(library);
    look(dlopen(argv[1], RTLD_NOW | RTLD_NOLOAD) ? "kept" : "unloaded");
    return 0;
}
