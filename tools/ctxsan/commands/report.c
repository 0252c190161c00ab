#include "tools/ctxsan/commands/commands.h"

#include "tools/ctxsan/commands/load.h"
#include "tools/ctxsan/commands/preflight.h"
#include "tools/ctxsan/formats/formats.h"
#include "tools/ctxsan/read/log.h"
#include "tools/ctxsan/util/status.h"

static int list_runs(const struct request *request) {
    const struct printer out = printer_for(stdout, request->colour);
    struct log_list logs = {0};
    if (!logs_find(request, &logs))
        return STATUS_BAD_INPUT;
    logs_print_runs(&out, &logs);
    return logs.count ? STATUS_CLEAN : STATUS_SAW_NOTHING;
}

int command_report(int count, char **arguments) {
    struct request request;
    request_init(&request);
    if (!request_read_environment(&request) ||
        !flags_parse(&request, COMMAND_REPORT, count, arguments))
        return STATUS_BAD_INPUT;
    if (request.help)
        return print_help("report");
    if (!preflight_report(&request))
        return STATUS_BAD_INPUT;
    if (request.list_runs)
        return list_runs(&request);
    if (request.follow)
        return follow(&request);
    struct report *report = report_load(&request);
    if (report && !report->processes.count && !coverage_lacks_logs(&report->coverage))
        complain("found no log in %s", logs_place(&request));
    return report ? report_write(report, stdout) : STATUS_BAD_INPUT;
}
