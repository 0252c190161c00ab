/* The small CUDA program that `ctxsan doctor` runs under the shim. */
#pragma once

enum probe_status {
    PROBE_DONE = 0,
    PROBE_NO_DRIVER = 10,
    PROBE_NO_GPU = 11
};

enum {
    PROBE_CONTEXTS = 2
};

/* Opens and ends a context by each of two routes, and writes a line about the driver to `path`. */
enum probe_status probe_driver(const char *path);
