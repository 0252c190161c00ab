/* Any bytes as a log, through the reader and every format; and as a baseline. */
#include "tools/findings.h"
#include "tools/formats/formats.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* cJSON is not instrumented, so changing bytes at random seldom gets past it. Half of the
 * mutations replace one value instead. */
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t capacity);

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed) {
    static const char *const values[] = {"null",       "true",
                                         "0",          "1",
                                         "2",          "3",
                                         "-1",         "63",
                                         "64",         "2147483647",
                                         "4294967296", "9007199254740992",
                                         "1e999",      "\"\"",
                                         "\"/\"",      "\"../..\"",
                                         "[]",         "{}",
                                         "[{}]",       "\"\\u001b\"",
                                         "\"green\"",  "\"primary\"",
                                         "\"reset\"",  "\"end\"",
                                         "\"lost\"",   "\"0xffffffffffffffff\""};
    size_t from = size ? (size_t)rand_r(&seed) % size : 0;
    uint8_t *colon = rand_r(&seed) % 2 ? memchr(data + from, ':', size - from) : NULL;
    if (!colon)
        return LLVMFuzzerMutate(data, size, capacity);
    uint8_t *start = colon + 1, *end = start;
    while (end < data + size && *end != ',' && *end != '}')
        end++;
    const char *value = values[(size_t)rand_r(&seed) % COUNT_OF(values)];
    size_t length = strlen(value), rest = (size_t)(data + size - end);
    size_t total = (size_t)(start - data) + length + rest;
    if (total > capacity)
        return size;
    memmove(start + length, end, rest);
    for (size_t i = 0; i < length; i++)
        start[i] = (uint8_t)value[i];
    return total;
}

static void check_format(struct report *report, void (*format)(struct report *, FILE *),
                         bool is_json) {
    char *text;
    size_t size;
    FILE *file = open_memstream(&text, &size);
    format(report, file);
    fclose(file);
    if (memchr(text, '\033', size) || (is_json && !json_parse(text, size)))
        abort();
    free(text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    int fd = memfd_create("log", 0);
    if (write(fd, data, size) != (ssize_t)size)
        abort();
    char *path = pool_format("/proc/self/fd/%d", fd);
    struct settings settings;
    settings_init(&settings);
    settings.operands = (char *[]){path, NULL};
    settings.notes = true;
    settings.full_stacks = size % 2;
    struct report *report = report_load(&settings);
    if (report) {
        check_format(report, format_text, false);
        check_format(report, format_html, false);
        check_format(report, format_suppressions, false);
        check_format(report, format_trace, true);
        check_format(report, format_sarif, true);
        check_format(report, format_json, true);
        settings.context = 1;
        check_format(report, format_life, false);
    } else {
        baseline_apply(report_new(&settings), path);
    }
    pool_release();
    close(fd);
    return 0;
}
