#include "tests/support/setting.h"

#include <criterion/criterion.h>
#include <criterion/hooks.h>
#include <ftw.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

char *format(const char *pattern, ...) {
    char *text;
    va_list arguments;
    va_start(arguments, pattern);
    int size = vasprintf(&text, pattern, arguments);
    va_end(arguments);
    if (size < 0)
        abort();
    return text;
}

char *read_text(const char *path) {
    FILE *file = fopen(path, "r");
    if (!file)
        return NULL;
    char *text = NULL;
    size_t capacity = 0;
    bool empty = getdelim(&text, &capacity, '\0', file) < 0;
    fclose(file);
    if (!empty)
        return text;
    free(text);
    return strdup("");
}

void write_text(const char *path, const char *text) {
    FILE *file = fopen(path, "w");
    cr_assert(file && fputs(text, file) >= 0 && fclose(file) == 0, "cannot write %s", path);
}

size_t count_occurrences(const char *text, const char *part) {
    size_t count = 0;
    for (; (text = strstr(text, part)); text += strlen(part))
        count++;
    return count;
}

const char *build_path(const char *name) {
    static char *build;
    if (!build) {
        build = realpath("/proc/self/exe", NULL);
        cr_assert(build, "cannot find the suite's own path");
        for (int level = 0; level < 2; level++)
            *strrchr(build, '/') = '\0';
    }
    return format("%s/%s", build, name);
}

const char *target_path(const char *name) {
    static char *target;
    const char *setting = getenv("TEST_TARGET");
    if (!setting)
        return build_path(name);
    if (!target)
        target = realpath(setting, NULL);
    cr_assert(target, "TEST_TARGET=%s does not exist", setting);
    return format("%s/%s", target, name);
}

/* The tests' processes inherit the variable. */
ReportHook(PRE_ALL)(struct criterion_test_set *tests) {
    (void)tests;
    const char *base = getenv("TMPDIR");
    char *folder = format("%s/ctxsan-e2e-XXXXXX", base ? base : "/tmp");
    if (mkdtemp(folder))
        setenv("TEST_SCRATCH", folder, 1);
    free(folder);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk) {
    (void)status, (void)type, (void)walk;
    return remove(path);
}

ReportHook(POST_ALL)(struct criterion_global_stats *stats) {
    const char *folder = getenv("TEST_SCRATCH");
    if (folder && stats->tests_failed && getenv("TEST_KEEP"))
        fprintf(stderr, "The tests' files are in %s\n", folder);
    else if (folder)
        nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

const char *scratch_folder(void) {
    const char *base = getenv("TEST_SCRATCH");
    cr_assert(base, "cannot make a folder in TMPDIR");
    char *folder = format("%s/XXXXXX", base);
    cr_assert(mkdtemp(folder), "cannot make %s", folder);
    return folder;
}

bool on_real_driver(void) {
    const char *driver = getenv("TEST_DRIVER");
    return driver && strcmp(driver, "real") == 0;
}

const char *emulator(void) {
    return getenv("TEST_EMULATOR");
}

void needs_stand_in(void) {
    if (on_real_driver())
        cr_skip_test("skipped: it runs on the stand-in driver only");
}
