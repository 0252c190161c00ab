#include "lib/checks/ipc_checks.h"
#include "lib/findings/findings.h"

#include <inttypes.h>

void report_opened_by_exporter(struct model *model, const struct failure *failure,
                               const struct share *export) {
    struct finding finding;
    if (!finding_open(&finding, model, CHECK_IPC_LIFETIME, SEVERITY_ERROR, failure->event.stack))
        return;
    finding_add_event(&finding, "opened", &failure->event, NULL);
    finding_add_event(&finding, "exported", &export->begun, NULL);
    finding_close(
        &finding,
        "send the process ID along with the handle, and within the exporter use the original in "
        "its place",
        "%s was given a handle that this same process exported; only another process can open it",
        failure->event.call);
}

void report_handle_refused(struct model *model, const struct failure *failure, uint64_t digest) {
    struct finding finding;
    if (!finding_open(&finding, model, CHECK_IPC_LIFETIME, SEVERITY_NOTE, failure->event.stack))
        return;
    finding_add_event(&finding, "opened", &failure->event, NULL);
    finding_field(&finding, "\"ipc_digest\":\"0x%" PRIx64 "\"", digest);
    finding_close(&finding,
                  "its exporter may have freed it or ended; run both processes under ctxsan, with "
                  "one log folder, and read the report",
                  "%s refused an IPC handle, and ctxsan did not see what became of its export",
                  failure->event.call);
}
