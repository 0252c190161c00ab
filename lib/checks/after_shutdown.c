#include "lib/checks/failure_checks.h"
#include "lib/findings/findings.h"
#include "lib/model/call_record.h"

void explain_shutdown(struct model *model, const struct failure *failure) {
    const struct library *library = model_library(model, &failure->event);
    struct finding finding;
    if (!finding_open(&finding, model, CHECK_AFTER_SHUTDOWN, SEVERITY_NOTE,
                      library ? library->id : 0))
        return;
    finding_add_event(&finding, "cleaned up", &failure->event, NULL);
    finding_close(&finding, "clean up before main returns, or ignore CUDA_ERROR_DEINITIALIZED here",
                  "%s called %s after the driver had shut down", library_name(library),
                  failure->event.call);
}
