/* The CTXSAN_* settings, parsed without allocating, so that the shim and the command agree. */
#pragma once

#include "lib/common/checks.h"

#include <limits.h>
#include <stddef.h>
#include <stdint.h>

enum option_id {
#define OPTION(id, flag, value, fallback, meaning) OPTION_##id,
#include "lib/common/options.def"
#undef OPTION
    OPTION_COUNT
};

struct option_info {
    const char *variable, *flag, *value, *fallback, *meaning;
};

extern const struct option_info option_table[OPTION_COUNT];

enum verbosity {
    VERBOSITY_QUIET,
    VERBOSITY_NORMAL,
    VERBOSITY_NOTES
};

enum on_error {
    ON_ERROR_CONTINUE,
    ON_ERROR_ABORT,
    ON_ERROR_TRAP
};

enum faults {
    FAULTS_OFF,
    FAULTS_SUSPECTS,
    FAULTS_EXACT
};

extern const char *const faults_names[FAULTS_EXACT + 1];

enum {
    FORBID_INIT = 1,
    FORBID_CONTEXT = 2,
    FORBID_INIT_ON_IMPORT = 4
};

enum {
    MAX_STACK_DEPTH = 256,
    MAX_DEVICES = 64,
    MAX_RUN_NAME = 200,
    MAX_LABEL = 511,
    OPTION_COMPLAINT_SIZE = 1024
};

struct options {
    char dir[PATH_MAX];
    char run[MAX_RUN_NAME + 1];  /* empty: not set */
    char suppressions[PATH_MAX]; /* empty: none */
    char cupti_path[PATH_MAX];   /* empty: auto, or off */
    char label[MAX_LABEL + 1];
    bool cupti_off, cupti_eager, brief;
    enum faults faults;
    bool overridden[CHECK_COUNT];
    enum severity override[CHECK_COUNT];
    enum verbosity verbosity;
    int exit_code; /* 0: unchanged */
    enum on_error on_error;
    bool all_stacks;
    unsigned stack_depth;
    bool trace;
    uint64_t max_log;
    uint64_t devices; /* a bit for each ordinal */
    bool devices_local_rank;
    unsigned forbid;
    long max_contexts; /* negative: no limit */
};

void options_init(struct options *options);

/* A bad value leaves the option as it was, and `complaint` says what is allowed.
 * An empty value changes nothing. */
bool options_set(struct options *options, enum option_id id, const char *value,
                 char complaint[OPTION_COMPLAINT_SIZE]);

/* Applies every CTXSAN_* entry of `environment`, and returns how many were bad or unknown.
 * Each of those goes to `complain`, which may be NULL, as one line that is safe to print. */
unsigned options_read(struct options *options, char *const *environment,
                      void (*complain)(const char *line));

/* The severity that CTXSAN_CHECKS leaves to a finding that would have had `natural`. */
enum severity options_severity(const struct options *options, enum check check,
                               enum severity natural);
