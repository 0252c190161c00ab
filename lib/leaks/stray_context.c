#include "lib/leaks/common.h"
#include "lib/leaks/summary.h"

#include <inttypes.h>
#include <stdio.h>

static bool on_known_device(const struct summary_context *context) {
    return context->device >= 0 && context->device < MAX_DEVICES;
}

void check_strays(const struct process_summary *summary) {
    const struct summary_context *busy[MAX_DEVICES] = {0}, *first = NULL;
    for (size_t i = 0; i < summary->context_count; i++) {
        const struct summary_context *context = &summary->contexts[i];
        if (!context->worked || !on_known_device(context))
            continue;
        if (!busy[context->device])
            busy[context->device] = context;
        if (!first || context->worked_at < first->worked_at)
            first = context;
    }
    for (size_t i = 0; first && i < summary->context_count; i++) {
        const struct summary_context *context = &summary->contexts[i], *working = first;
        if (!on_known_device(context) || busy[context->device] ||
            (summary->worked_devices >> context->device & 1) ||
            (context->ended && context->ended_at < first->worked_at))
            continue;
        for (int device = 0; device < MAX_DEVICES; device++)
            if (busy[device] && busy[device]->stack == context->stack)
                working = busy[device];
        bool together = working->stack == context->stack;
        char message[MESSAGE_SIZE];
        snprintf(message, sizeof message,
                 "a context on GPU %d ran no kernel and no copy while its process worked on "
                 "another GPU%s",
                 context->device, together ? "; one call site opened both" : "");
        summary->report(
            summary->user,
            &(struct summary_fault){
                .check = CHECK_STRAY_CONTEXT,
                .severity = together || summary->lost_records ? SEVERITY_NOTE : SEVERITY_WARNING,
                .count = 1,
                .context = context,
                .working = working,
                .message = message,
                .help = together ? "hide the GPUs that it does not need with CUDA_VISIBLE_DEVICES"
                                 : "select the device on this thread before its first CUDA call, "
                                   "or hide other GPUs with CUDA_VISIBLE_DEVICES"});
    }
}
