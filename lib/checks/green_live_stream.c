#include "lib/checks/use_checks.h"
#include "lib/findings/findings.h"

enum {
    FIRST_WITH_DETACHED_STREAMS = 13010 /* which may be destroyed after their green context */
};

void check_green_streams(struct model *model, const struct event *event, struct context *green) {
    const struct library *destroyer = model_library(model, event);
    const struct resource *stream, *example = NULL;
    unsigned own = 0, all = 0;
    DL_FOREACH (green->resources, stream) {
        bool is_own = model_library(model, &stream->made) == destroyer;
        if (!example || (is_own && !own))
            example = stream;
        own += is_own;
        all++;
    }
    bool too_late = own && model->driver_version < FIRST_WITH_DETACHED_STREAMS;
    struct finding finding;
    if (!example || !finding_open(&finding, model, CHECK_GREEN_LIVE_STREAM,
                                  too_late ? SEVERITY_WARNING : SEVERITY_NOTE, event->stack))
        return;
    unsigned count = own ? own : all;
    finding_add_event(&finding, "destroyed", event, green);
    finding_add_made(&finding, example);
    finding_add_created(&finding, green);
    finding_close(&finding,
                  own ? "destroy its streams first"
                      : "release that library's handles first, or do not use them again",
                  "green context #%u was destroyed before %u stream%s that %s made in it",
                  green->id, count, count > 1 ? "s" : "",
                  library_name(model_library(model, &example->made)));
}
