#include "lib/checks/setup_checks.h"
#include "lib/findings/findings.h"
#include "lib/model/contexts.h"

/* CUctx_flags. Host mapping is always on, whatever its bit says. */
enum {
    SCHEDULE_MASK = 0x07,
    MAP_HOST = 0x08,
    FLAGS_TEXT_SIZE = 128
};

bool flags_are_met(unsigned wanted, unsigned actual) {
    unsigned schedule = wanted & SCHEDULE_MASK;
    return (!schedule || schedule == (actual & SCHEDULE_MASK)) &&
           !(wanted & ~actual & ~(unsigned)(SCHEDULE_MASK | MAP_HOST));
}

static const char *spell(unsigned flags, char buffer[FLAGS_TEXT_SIZE]) {
    static const char *const names[] = {"spin",
                                        "yield",
                                        "blocking sync",
                                        NULL,
                                        "keep local memory",
                                        "core dumps",
                                        "user core dumps",
                                        "synchronous memory operations"};
    struct text text = text_in(buffer, FLAGS_TEXT_SIZE);
    for (unsigned bit = 0; bit < sizeof names / sizeof *names; bit++)
        if (names[bit] && (flags >> bit & 1))
            text_format(&text, "%s%s", text.length ? ", " : "", names[bit]);
    return text.length ? buffer : "the defaults";
}

void report_refused_flags(struct model *model, const struct failure *failure, int ordinal,
                          unsigned flags) {
    struct device *device = &model->devices[ordinal];
    struct context *primary = primary_if_active(device);
    bool harmless = flags_are_met(flags, device->flags.actual);
    struct finding finding;
    if (!finding_open(&finding, model, CHECK_LATE_FLAGS,
                      harmless ? SEVERITY_NOTE : SEVERITY_WARNING, failure->event.stack))
        return;
    finding_add_event(&finding, "flags set", &failure->event, primary);
    if (primary) {
        finding_add_event(&finding, "activated earlier", &primary->created, primary);
        finding_blame(&finding);
    }
    char wanted[FLAGS_TEXT_SIZE], actual[FLAGS_TEXT_SIZE];
    finding_remark(&finding, "asked for: %s; in force: %s", spell(flags, wanted),
                   spell(device->flags.actual, actual));
    finding_close(&finding,
                  harmless ? "none needed: the context has what was asked for"
                           : "set the flags before anything uses the GPU, or build against CUDA 11 "
                             "or later, which can set them at any time",
                  "%s failed with %s, since %s had already activated GPU %d's primary context",
                  failure->event.call, result_name(failure->result),
                  library_name(primary ? model_library(model, &primary->created) : NULL), ordinal);
}

void check_lost_flags(struct model *model, struct context *primary, const struct event *work) {
    struct primary_flags *kept = &model->devices[primary->device].flags, flags = *kept;
    if (!flags.lost)
        return;
    *kept = (struct primary_flags){0};
    struct finding finding;
    if (!finding_open(&finding, model, CHECK_LATE_FLAGS, SEVERITY_WARNING, flags.ended.stack))
        return;
    const char *how = strstr(flags.ended.call, "Reset") ? "reset" : "released for the last time";
    finding_add_event(&finding, "used", work, primary);
    finding_add_event(&finding, how, &flags.ended, NULL);
    finding_blame(&finding);
    finding_add_event(&finding, "flags set", &flags.set, NULL);
    char wanted[FLAGS_TEXT_SIZE];
    finding_close(
        &finding, "set the flags again afterwards, or keep the context alive",
        "GPU %d's primary context lost its flags (%s) when it was %s, and now works without them",
        primary->device, spell(flags.wanted, wanted), how);
}
