#include "lib/common/origin.h"

#include <stdio.h>
#include <string.h>

struct rule {
    const char *prefix;
    enum origin origin;
};

/* By the start of a module's file name. */
static const struct rule module_rules[] = {
    {"libcudart.", ORIGIN_RUNTIME},     {"libcudart-", ORIGIN_RUNTIME},
    {"libcuda.so", ORIGIN_RUNTIME},     {"libctxsan.", ORIGIN_RUNTIME},
    {"libffi.", ORIGIN_BINDING},        {"libffi-", ORIGIN_BINDING},
    {"_ctypes.", ORIGIN_BINDING},       {"_cffi_backend.", ORIGIN_BINDING},
    {"libcublas", ORIGIN_NVIDIA},       {"libcudnn", ORIGIN_NVIDIA},
    {"libcufft", ORIGIN_NVIDIA},        {"libcufile", ORIGIN_NVIDIA},
    {"libcupti", ORIGIN_NVIDIA},        {"libcurand", ORIGIN_NVIDIA},
    {"libcusolver", ORIGIN_NVIDIA},     {"libcusparse", ORIGIN_NVIDIA},
    {"libcutensor", ORIGIN_NVIDIA},     {"libcudss", ORIGIN_NVIDIA},
    {"libcustatevec", ORIGIN_NVIDIA},   {"libnccl", ORIGIN_NVIDIA},
    {"libnpp", ORIGIN_NVIDIA},          {"libnvcomp", ORIGIN_NVIDIA},
    {"libnvcuvid", ORIGIN_NVIDIA},      {"libnvidia-", ORIGIN_NVIDIA},
    {"libnvinfer", ORIGIN_NVIDIA},      {"libnvjpeg", ORIGIN_NVIDIA},
    {"libnvoptix", ORIGIN_NVIDIA},      {"libnvshmem", ORIGIN_NVIDIA},
    {"libpython3", ORIGIN_INTERPRETER}, {"python3", ORIGIN_INTERPRETER},
    {"libc.so", ORIGIN_SYSTEM},         {"libc-2.", ORIGIN_SYSTEM},
    {"libpthread", ORIGIN_SYSTEM},      {"libdl.", ORIGIN_SYSTEM},
    {"libdl-", ORIGIN_SYSTEM},          {"ld-linux", ORIGIN_SYSTEM},
    {"ld-2.", ORIGIN_SYSTEM},           {"libstdc++.", ORIGIN_SYSTEM},
    {"libc++.", ORIGIN_SYSTEM},         {"libgcc_s.", ORIGIN_SYSTEM},
    {"libasan.", ORIGIN_SYSTEM},        {"libtsan.", ORIGIN_SYSTEM},
};

/* Packages that only pass calls on, by their path below site-packages. */
static const char *const binding_packages[] = {"cuda/bindings/", "cuda/_cuda/",  "cuda/cuda.",
                                               "cuda/ccuda",     "cuda/cudart.", "cuda/_lib/",
                                               "cffi/"};

static bool starts_with(const char *string, const char *prefix) {
    return !strncmp(string, prefix, strlen(prefix));
}

const char *path_base(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

/* The part of `path` below site-packages, or NULL. */
static const char *package_path(const char *path) {
    const char *found = strstr(path, "/site-packages/");
    if (!found)
        found = strstr(path, "/dist-packages/");
    return found ? found + strlen("/site-packages/") : NULL;
}

static enum origin origin_of_place(const char *path) {
    const char *package = package_path(path);
    if (!package) {
        bool standard = strstr(path, "/lib/python3.") || strstr(path, "/lib64/python3.");
        if (strstr(path, "/cuda/bindings/"))
            return ORIGIN_BINDING;
        return standard ? ORIGIN_INTERPRETER : ORIGIN_USER;
    }
    for (size_t i = 0; i < sizeof binding_packages / sizeof *binding_packages; i++)
        if (starts_with(package, binding_packages[i]))
            return ORIGIN_BINDING;
    return ORIGIN_PACKAGE;
}

enum origin origin_of_module(const char *path) {
    const char *base = path_base(path);
    for (size_t i = 0; i < sizeof module_rules / sizeof *module_rules; i++)
        if (starts_with(base, module_rules[i].prefix))
            return module_rules[i].origin;
    return origin_of_place(path);
}

enum origin origin_of_python_file(const char *path) {
    return starts_with(path, "<frozen ") ? ORIGIN_INTERPRETER : origin_of_place(path);
}

bool origin_is_runtime_symbol(const char *name) {
    /* The first words of the runtime's functions; a program's own cudaHelper is not one. */
    static const char *const verbs[] = {
        "Array",     "ChooseDevice", "Create",    "Ctx",        "Destroy", "Device",     "Driver",
        "Event",     "ExecutionCtx", "External",  "Free",       "Func",    "Get",        "Graph",
        "GreenCtx",  "Host",         "Import",    "InitDevice", "Ipc",     "Launch",     "Library",
        "Malloc",    "Mem",          "Occupancy", "Peek",       "Pointer", "Profiler",   "Runtime",
        "SetDevice", "SetValid",     "Signal",    "Stream",     "Thread",  "UserObject", "Wait"};
    if (!name)
        return false;
    if (starts_with(name, "libcudart_static_") || starts_with(name, "__cuda") ||
        starts_with(name, "cudart::") || starts_with(name, "_ZN6cudart"))
        return true;
    for (size_t i = 0; starts_with(name, "cuda") && i < sizeof verbs / sizeof *verbs; i++)
        if (starts_with(name + strlen("cuda"), verbs[i]))
            return true;
    return false;
}

void origin_library(const char *path, bool python, char *name, size_t size) {
    enum origin origin = python ? origin_of_python_file(path) : origin_of_module(path);
    if (origin != ORIGIN_PACKAGE) {
        snprintf(name, size, "%s", python ? "the Python program" : path_base(path));
        return;
    }
    const char *package = package_path(path), *space = "";
    if (starts_with(package, "cuda/")) { /* a namespace of separate packages */
        space = "cuda.";
        package += strlen(space);
    }
    snprintf(name, size, "%s%.*s", space, (int)strcspn(package, "/."), package);
}
