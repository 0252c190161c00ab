#include "tools/commands.h"

#include "tools/formats/formats.h"
#include "tools/log.h"
#include "tools/preflight.h"
#include "tools/status.h"

#include <stdlib.h>

/* Only these matter here; the rest were for the run, and its logs record them. */
static bool read_environment(struct settings *settings) {
    static const enum option_id wanted[] = {OPTION_DIR, OPTION_SUPPRESSIONS};
    for (size_t i = 0; i < COUNT_OF(wanted); i++) {
        const char *value = getenv(option_table[wanted[i]].variable);
        char complaint[OPTION_COMPLAINT_SIZE];
        if (value && !options_set(&settings->options, wanted[i], value, complaint))
            return complain("%s", complaint);
    }
    return true;
}

static int list_runs(const struct settings *settings) {
    const struct printer out = printer_for(stdout, settings->colour);
    struct log_list logs = {0};
    if (!logs_find(settings, &logs))
        return STATUS_BAD_INPUT;
    logs_print_runs(&out, &logs);
    return logs.count ? STATUS_CLEAN : STATUS_SAW_NOTHING;
}

int command_report(int count, char **arguments) {
    struct settings settings;
    settings_init(&settings);
    if (!read_environment(&settings) ||
        !settings_parse(&settings, COMMAND_REPORT, count, arguments))
        return STATUS_BAD_INPUT;
    if (settings.help)
        return print_help("report");
    if (!preflight_report(&settings))
        return STATUS_BAD_INPUT;
    if (settings.list_runs)
        return list_runs(&settings);
    if (settings.follow)
        return follow(&settings);
    struct report *report = report_load(&settings);
    if (report && !report->processes.count)
        complain("found no log in %s", logs_place(&settings));
    return report ? report_write(report, stdout) : STATUS_BAD_INPUT;
}
