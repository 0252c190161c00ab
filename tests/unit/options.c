#include "lib/common/options.h"

#include <criterion/criterion.h>
#include <stdio.h>

static struct options parsed(enum option_id id, const char *value) {
    struct options options;
    char complaint[OPTION_COMPLAINT_SIZE];
    options_init(&options);
    cr_assert(options_set(&options, id, value, complaint), "%s", complaint);
    return options;
}

Test(options, values_are_read_as_people_type_them) {
    cr_assert(parsed(OPTION_TRACE, " Yes\r\n").trace);
    cr_assert_not(parsed(OPTION_TRACE, "OFF").trace);
    cr_assert_eq(parsed(OPTION_VERBOSITY, "Notes ").verbosity, VERBOSITY_NOTES);
    cr_assert_eq(parsed(OPTION_MAX_LOG, "2 GiB").max_log, 2ULL << 30);
    cr_assert_eq(parsed(OPTION_MAX_LOG, "500k").max_log, 500 << 10);
    cr_assert_eq(parsed(OPTION_DEVICES, "0, 3 ,63").devices, 1 | 8 | 1ULL << 63);
    cr_assert(parsed(OPTION_DEVICES, "Local_Rank").devices_local_rank);
    cr_assert_eq(parsed(OPTION_FORBID, "init-on-import, context").forbid,
                 FORBID_INIT_ON_IMPORT | FORBID_CONTEXT);
    cr_assert_eq(parsed(OPTION_MAX_CONTEXTS, "0").max_contexts, 0);
    cr_assert(parsed(OPTION_CUPTI, "No").cupti_off);
    cr_assert_eq(parsed(OPTION_STACK_DEPTH, "").stack_depth, 64);
    struct options options = parsed(OPTION_CHECKS, "Context-Leak = off, context-churn=ERROR,");
    cr_assert_eq(options_severity(&options, CHECK_CONTEXT_LEAK, SEVERITY_ERROR), SEVERITY_OFF);
    cr_assert_eq(options_severity(&options, CHECK_CONTEXT_CHURN, SEVERITY_NOTE), SEVERITY_ERROR);
    cr_assert_eq(options_severity(&options, CHECK_NO_CONTEXT, SEVERITY_ERROR), SEVERITY_ERROR);
}

Test(options, a_bad_value_is_named_and_changes_nothing) {
    static const struct {
        enum option_id id;
        const char *value;
    } rows[] = {{OPTION_CHECKS, "context-leak=off,leak=off"},
                {OPTION_CHECKS, "context-leak"},
                {OPTION_VERBOSITY, "loud"},
                {OPTION_EXITCODE, "256"},
                {OPTION_EXITCODE, "-1"},
                {OPTION_ON_ERROR, "stop"},
                {OPTION_CUPTI, "maybe"},
                {OPTION_STACKS, "some"},
                {OPTION_STACK_DEPTH, "0"},
                {OPTION_TRACE, "2"},
                {OPTION_MAX_LOG, "1.5G"},
                {OPTION_MAX_LOG, "100"},
                {OPTION_MAX_LOG, "99999999999999999999G"},
                {OPTION_DEVICES, "0,64"},
                {OPTION_FORBID, "init,fork"},
                {OPTION_MAX_CONTEXTS, "many"}};
    static struct options options, before;
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        char complaint[OPTION_COMPLAINT_SIZE];
        options_init(&options);
        memcpy(&before, &options, sizeof options);
        cr_assert_not(options_set(&options, rows[i].id, rows[i].value, complaint), "%s",
                      rows[i].value);
        cr_assert(strstr(complaint, option_table[rows[i].id].variable) &&
                  strstr(complaint, rows[i].value) && strstr(complaint, "expected"));
        cr_assert_arr_eq(&options, &before, sizeof options);
    }
}

static char heard[OPTION_COMPLAINT_SIZE];

static void hear(const char *line) {
    snprintf(heard, sizeof heard, "%s", line);
}

Test(options, an_unknown_variable_is_named_harmlessly) {
    char *environment[] = {"PATH=/bin", "CTXSAN_\033[2JTRACE=1", "CTXSAN_EXITCODE=7", NULL};
    struct options options;
    options_init(&options);
    cr_assert_eq(options_read(&options, environment, hear), 1);
    cr_assert(strstr(heard, "CTXSAN_\\x1b[2JTRACE: unknown") &&
              strstr(heard, "CTXSAN_MAX_CONTEXTS"));
    cr_assert_eq(options.exit_code, 7);
}

Test(options, the_manual_has_every_variable_and_flag) {
    static char page[1 << 16];
    FILE *file = fopen("docs/configuration.md", "r");
    cr_assert(file && fread(page, 1, sizeof page - 1, file),
              "run this from the top of the repository");
    fclose(file);
    for (enum option_id id = 0; id < OPTION_COUNT; id++) {
        char row[128];
        snprintf(row, sizeof row, "| `%s` | `--%s` |", option_table[id].variable,
                 option_table[id].flag);
        cr_expect(strstr(page, row), "no row starts %s", row);
    }
}
