#include "lib/checks/failure_checks.h"
#include "lib/findings/findings.h"
#include "lib/findings/runtime_frames.h"
#include "lib/model/call_record.h"

/* As opposed to a cudaFree or cublasDestroy that the program's own destructor called. */
static bool is_routine(struct model *model, const struct event *event) {
    char name[FUNCTION_NAME_SIZE];
    return made_by_nvidia(model, event) && !called_through_api(model, event, name);
}

void explain_shutdown(struct model *model, const struct failure *failure) {
    const struct library *library = model_library(model, &failure->event);
    struct finding finding;
    if (!finding_open(&finding, model, CHECK_AFTER_SHUTDOWN, SEVERITY_NOTE,
                      library ? library->id : 0))
        return;
    finding_add_event(&finding, "cleaned up", &failure->event, NULL);
    if (is_routine(model, &failure->event)) {
        finding_field(&finding, "\"routine\":true");
        finding_close(&finding, "none needed: NVIDIA's code expects this, and ignores the error",
                      "NVIDIA's own clean-up in %s called %s after the driver had shut down",
                      library_name(library), failure->event.call);
        return;
    }
    finding_close(&finding, "clean up before main returns, or ignore CUDA_ERROR_DEINITIALIZED here",
                  "%s called %s after the driver had shut down", library_name(library),
                  failure->event.call);
}
