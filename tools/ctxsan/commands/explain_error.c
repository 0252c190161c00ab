#include "tools/ctxsan/commands/explain_error.h"

#include "lib/common/checks.h"
#include "lib/common/results.h"
#include "tools/ctxsan/util/files.h"
#include "tools/ctxsan/util/table.h"

#include <ctype.h>
#include <string.h>

/* Either name may be empty. */
static const struct error {
    int number;
    const char *driver_name, *runtime_name;
} errors[] = {
    {RESULT_SUCCESS, "CUDA_SUCCESS", "cudaSuccess"},
#define RESULT(name, number, runtime_name, sticky) {number, "CUDA_ERROR_" #name, runtime_name},
#include "lib/common/results.def"
#undef RESULT
#define RUNTIME_ERROR(name, number) {number, "", name},
#include "tools/ctxsan/commands/runtime_errors.def"
#undef RUNTIME_ERROR
};

static const struct cause {
    int result;
    enum check check;
    const char *when;
} causes[] = {
#define CAUSE(result, check, when) {RESULT_##result, CHECK_##check, when},
#include "tools/ctxsan/commands/error_causes.def"
#undef CAUSE
};

/* CUDA_ERROR_ILLEGAL_ADDRESS, cudaErrorIllegalAddress and "illegal address" all give one key. */
static const char *key_of(const char *name) {
    char *key = pool_format("%s", name), *end = key;
    for (; *name; name++)
        if (!strchr("_- ", *name))
            *end++ = (char)tolower((unsigned char)*name);
    *end = '\0';
    return starts_with(key, "cudaerror") ? key + strlen("cudaerror") : key;
}

static const struct error *find_error(const char *word) {
    const char *key = key_of(word);
    for (const struct error *error = errors; *key && error < errors + COUNT_OF(errors); error++)
        if (!strcmp(word, pool_format("%d", error->number)) ||
            !strcmp(key, key_of(error->driver_name)) || !strcmp(key, key_of(error->runtime_name)))
            return error;
    return NULL;
}

static void print_causes(const struct printer *out, int result) {
    struct table table = {0};
    TABLE_ROW(&table, "check", "explains it when");
    if (result_is_sticky(result)) {
        print_line(
            out, STYLE_PLAIN,
            "Every later call gives it again, so the call that returned it is seldom the cause.");
        print_newline(out);
        TABLE_ROW(&table, checks[CHECK_CONTEXT_KILLED].name,
                  "always; it lists the launches that may have faulted");
    }
    for (size_t i = 0; i < COUNT_OF(causes); i++)
        if (causes[i].result == result)
            TABLE_ROW(&table, checks[causes[i].check].name, causes[i].when);
    if (table.rows.count == 1)
        TABLE_ROW(&table, checks[CHECK_UNEXPLAINED_FAILURE].name,
                  "no check knows its cause; this note shows the call and its stack");
    table_print(&table, out);
    print_newline(out);
    print_line(out, STYLE_DIM,
               "`ctxsan run -- PROGRAM` says which it is; `ctxsan explain CHECK` tells more.");
}

bool explain_error(const struct printer *out, const char *word) {
    const struct error *error = find_error(word);
    if (!error)
        return false;
    print_line(out, STYLE_BOLD, "%d: %s%s%s", error->number, error->driver_name,
               *error->driver_name && *error->runtime_name ? ", " : "", error->runtime_name);
    print_newline(out);
    if (error->number == RESULT_SUCCESS || error->number == RESULT_NOT_READY)
        print_line(out, STYLE_PLAIN, "This is not a failure.");
    else if (!*error->driver_name)
        print_line(out, STYLE_PLAIN,
                   "Only the runtime gives this error, and ctxsan watches the driver. If a driver "
                   "call failed first, `ctxsan run --notes -- PROGRAM` shows it.");
    else
        print_causes(out, error->number);
    return true;
}
