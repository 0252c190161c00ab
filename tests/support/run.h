/* Running one program, under the shim unless told otherwise, and judging how it went. */
#pragma once

#include "tests/support/setting.h"

#include <cjson/cJSON.h>
#include <criterion/criterion.h>
#include <string.h>

enum driver {
    DRIVER_OF_SUITE,
    DRIVER_STAND_IN,
    DRIVER_NONE
};

struct launch {
    /* Words, split at spaces. The first names a binary of tests/programs, or else one on PATH. */
    const char *command;
    const char *argument; /* one more word, not split */
    const char *env[6];   /* NAME=VALUE, or NAME to unset what the suite would set */
    const char *shim;     /* within the build; NULL is the usual one */
    const char *preload_before, *preload_after;
    const char *logs;   /* CTXSAN_DIR; NULL is a new folder */
    const char *folder; /* the working directory */
    enum driver driver;
    bool native;                                  /* without the shim */
    bool launcher;                                /* through `ctxsan run` */
    void (*prepare)(const struct launch *launch); /* runs in the child, just before exec */
};

struct run {
    struct launch launch;
    int status; /* as a shell gives it: 128 + N for signal N */
    const char *out, *err;
    const cJSON *report, *records; /* read on demand, by tests/support/report.h */
};

struct run *run_launch(struct launch launch);
#define RUN(...) run_launch((struct launch){.command = __VA_ARGS__})

/* Runs the `ctxsan` command with a NULL-terminated list of arguments. */
struct run *run_ctxsan(const char *const *arguments);

/* The same program and settings, without the shim. */
struct run *run_natively(const struct run *run);

/* A failure shows all that is known of the run, so that it can be understood without another. */
__attribute__((format(printf, 2, 3))) _Noreturn void fail(const struct run *run,
                                                          const char *pattern, ...);

#define EXPECT(run, condition) \
    ((condition) ? (void)0 : fail(run, "%s:%d: expected %s", __FILE__, __LINE__, #condition))

void expect_status(const struct run *run, int status);
void expect_text(const struct run *run, const char *what, const char *got, const char *wanted);
/* The output and the status are those of a run without the shim. Returns `run`. */
struct run *expect_unchanged(struct run *run);
