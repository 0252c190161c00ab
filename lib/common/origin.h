/* Whose code a frame is, judged by its file's path. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum origin {
    ORIGIN_USER,
    ORIGIN_PACKAGE,     /* an installed Python package, or its native module */
    ORIGIN_NVIDIA,      /* cuBLAS, cuDNN, NCCL and their kin */
    ORIGIN_RUNTIME,     /* the CUDA runtime or driver */
    ORIGIN_BINDING,     /* ctypes, cffi, cuda.bindings */
    ORIGIN_INTERPRETER, /* CPython and its standard library */
    ORIGIN_SYSTEM       /* libc, the loader, the C++ runtime */
};

/* A "library" or "call site" is the first frame for which this holds. */
static inline bool origin_is_caller(enum origin origin) {
    return origin <= ORIGIN_NVIDIA;
}

enum origin origin_of_module(const char *path);
enum origin origin_of_python_file(const char *path);

/* True for the symbols of a statically linked CUDA runtime: its API and its hidden insides. */
bool origin_is_runtime_symbol(const char *name);

/* The name that reports give to the owner of a module or Python file: its package if it has
 * one, else a module's file name. All of the user's own Python files are one library. */
void origin_library(const char *path, bool python, char *name, size_t size);

const char *path_base(const char *path);
