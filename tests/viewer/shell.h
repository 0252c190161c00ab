/* The tests use ctxsan as people do, from a shell. Each has an empty folder, the command on its
 * PATH, the stand-in driver, and the functions of prelude.sh. */
#pragma once

#include <criterion/criterion.h>

struct result {
    int status;
    const char *output; /* stdout and stderr, without the last newline; valid until the next run */
};

void shell_open(void);
void shell_close(void);
struct result shell(const char *script);

#define SHELL_SUITE(name) TestSuite(name, .init = shell_open, .fini = shell_close)

/* The last argument of the first two is a list of texts. */
#define expect_output(script, status, ...) \
    expect_texts(script, status, (const char *[]){__VA_ARGS__, NULL})
#define expect_absent(...) expect_no_texts((const char *[]){__VA_ARGS__, NULL})

void expect_texts(const char *script, int status, const char *const *texts);
void expect_no_texts(const char *const *texts); /* in the last output */
void expect_exactly(const char *script, const char *output);
void given(const char *script); /* must succeed */

#define require_command(name)                                   \
    do {                                                        \
        if (shell("command -v " name).status)                   \
            cr_skip_test("skipped: %s is not installed", name); \
    } while (0)
