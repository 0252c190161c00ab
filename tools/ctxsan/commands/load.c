#include "tools/ctxsan/commands/load.h"

#include "tools/ctxsan/analyse/findings.h"
#include "tools/ctxsan/read/gaps.h"
#include "tools/ctxsan/read/log.h"
#include "tools/ctxsan/util/progress.h"

struct report *report_load(const struct request *request) {
    struct report *report = report_new(request);
    struct log_list logs = {0};
    if (!logs_find(request, &logs) || !logs_choose(report, &logs))
        return NULL;
    uint64_t size = 0;
    for (size_t i = 0; i < logs.count; i++)
        size += logs.items[i].size;
    progress_begin(request->follow ? 0 : size);
    for (size_t i = 0; i < logs.count; i++) {
        logs.items[i].process->index = i;
        ARRAY_ADD(report->processes, logs.items[i].process);
        if (!log_read_records(&logs.items[i], report))
            return NULL;
    }
    coverage_measure(report);
    bool judged = report_judge(report);
    progress_clear();
    return judged ? report : NULL;
}
