/* Any bytes as the status file of a process, through `ctxsan status` in both formats. */
#include "tools/ctxsan/formats/status.h"
#include "tools/ctxsan/commands/flags.h"
#include "tools/ctxsan/read/status_image.h"

#include <stdlib.h>
#include <string.h>

static void write_status(struct report *report, bool as_json) {
    char *text;
    size_t size;
    FILE *file = open_memstream(&text, &size);
    struct json json = {.file = file};
    const struct printer out = printer_for(file, COLOUR_NEVER);
    if (as_json) {
        json_open(&json, NULL, '{');
        status_json(&json, report);
        json_close(&json, '}');
    } else {
        status_text_waits(&out, report);
        status_text_memory(&out, report);
    }
    fclose(file);
    if (memchr(text, '\033', size) || (as_json && !json_parse(text, size)))
        abort();
    free(text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct request request;
    request_init(&request);
    struct report *report = report_new(&request);
    struct process *process = pool_alloc(sizeof *process);
    *process = (struct process){.host = "host", .setup.title = "app", .ending = ENDING_RUNNING};
    ARRAY_ADD(report->processes, process);
    report->first = process;
    struct status_image image;
    if (!status_image_take(&image, memcpy(pool_alloc(size + 1), data, size), size, false)) {
        memory_records_of(process)->sight = SIGHT_LIVE;
        status_image_read(&image, report, process, size % 2 ? &image : NULL, 1);
        write_status(report, false);
        write_status(report, true);
    }
    pool_release();
    return 0;
}
