/* Where the end-to-end suite runs: its folders, its driver, and what to skip there. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

/* Each test is a process of its own, so nothing that these helpers return is ever freed. */
__attribute__((format(printf, 1, 2))) char *format(const char *pattern, ...);
/* NULL if the file cannot be read. */
char *read_text(const char *path);
void write_text(const char *path, const char *text);
size_t count_occurrences(const char *text, const char *part);

/* A file of the build that holds this suite. */
const char *build_path(const char *name);
/* A file of the build under test, which TEST_TARGET may set apart from the former. */
const char *target_path(const char *name);
/* A new empty folder, removed when the suite ends. */
const char *scratch_folder(void);

bool on_real_driver(void);
/* TEST_EMULATOR's command, or NULL. */
const char *emulator(void);

/* Skips the test under TEST_DRIVER=real. */
void needs_stand_in(void);
