/* Any bytes as a log, through the reader and a format; or else as a baseline.
 * Run it from the top of the checkout. */
#include "tools/ctxsan/analyse/findings.h"
#include "tools/ctxsan/commands/flags.h"
#include "tools/ctxsan/commands/load.h"
#include "tools/ctxsan/formats/formats.h"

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

static const struct format_info {
    void (*write)(struct report *report, FILE *file);
    bool is_json, one_context;
} formats[] = {
    {format_text, false, false}, {format_life, false, true},  {format_suppressions, false, false},
    {format_html, false, false}, {format_trace, true, false}, {format_sarif, true, false},
    {format_json, true, false},  {format_json, true, true},
};

static void check_format(struct report *report, const struct format_info *format) {
    char *text;
    size_t size;
    FILE *file = open_memstream(&text, &size);
    format->write(report, file);
    fclose(file);
    if (memchr(text, '\033', size) || (format->is_json && !json_parse(text, size)))
        abort();
    free(text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    int fd = memfd_create("log", 0);
    if (write(fd, data, size) != (ssize_t)size)
        abort();
    char *path = pool_format("/proc/self/fd/%d", fd);
    struct request request;
    request_init(&request);
    request.operands = (char *[]){path, NULL};
    request.notes = true;
    /* Writing costs far more than reading, so an input's size picks one format and its flags. */
    const struct format_info *format = &formats[size % COUNT_OF(formats)];
    size_t flags = size / COUNT_OF(formats);
    request.full_stacks = flags & 1;
    request.baseline = flags & 2 ? "tests/viewer/samples/v1/baseline.json" : NULL;
    request.suppressions[0] = "tests/viewer/samples/v1/known.supp";
    request.suppression_count = (flags & 4) != 0;
    request.context = format->one_context ? 1 : UNKNOWN;
    struct report *report = report_load(&request);
    if (report)
        check_format(report, format);
    else
        baseline_apply(report_new(&request), path);
    pool_release();
    close(fd);
    return 0;
}
