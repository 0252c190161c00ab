#include "lib/checks/failure_checks.h"
#include "lib/findings/findings.h"
#include "lib/model/call_record.h"

/* NVIDIA's code was called by the C library, as an exit handler is. The viewer, which has the
 * symbols at hand, also knows a runtime that is linked into the program. */
static bool is_routine(const struct model *model, const struct event *event) {
    const struct stack *stack = model_stack(model, event);
    for (unsigned i = 0; stack && i < stack->count && stack->frames[i]->module; i++) {
        enum origin origin = stack->frames[i]->module->origin;
        if (origin != ORIGIN_NVIDIA && origin != ORIGIN_RUNTIME)
            return i && origin == ORIGIN_SYSTEM;
    }
    return false;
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
