#include "tests/viewer/shell.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static char folder[] = "/tmp/ctxsan-test-XXXXXX";
static char *output;
static size_t capacity;

void shell_open(void) {
    cr_assert(getenv("STAGE"), "run these tests with `make test-viewer`");
    cr_assert(mkdtemp(folder) && !chdir(folder));
}

void shell_close(void) {
    setenv("FOLDER", folder, true);
    shell("cd / && rm -rf \"$FOLDER\"");
    free(output);
}

struct result shell(const char *script) {
    setenv("SCRIPT", script, true);
    FILE *pipe =
        popen("timeout 120 bash -c '. \"$ROOT/tests/viewer/prelude.sh\"; eval \"$SCRIPT\"' "
              "2>&1 </dev/null",
              "r");
    cr_assert(pipe);
    ssize_t length = getdelim(&output, &capacity, '\0', pipe);
    int status = pclose(pipe);
    if (length <= 0)
        length = 0;
    else if (output[length - 1] == '\n')
        length--;
    output[length] = '\0';
    cr_assert(!strstr(output, "Sanitizer") && !strstr(output, "runtime error"), "%s\n%s", script,
              output);
    return (struct result){WIFEXITED(status) ? WEXITSTATUS(status) : -1, output};
}

void expect_texts(const char *script, int status, const char *const *texts) {
    struct result result = shell(script);
    cr_assert_eq(result.status, status, "`%s` exited with %d, not %d:\n%s", script, result.status,
                 status, output);
    for (; *texts; texts++)
        cr_expect(strstr(output, *texts), "`%s` did not print `%s`:\n%s", script, *texts, output);
}

void expect_no_texts(const char *const *texts) {
    for (; *texts; texts++)
        cr_expect(!strstr(output, *texts), "`%s` printed `%s`:\n%s", getenv("SCRIPT"), *texts,
                  output);
}

void expect_exactly(const char *script, const char *expected) {
    shell(script);
    cr_expect(!strcmp(output, expected), "`%s` printed\n%s\nand not\n%s", script, output, expected);
}

void given(const char *script) {
    expect_texts(script, 0, (const char *[]){NULL});
}
