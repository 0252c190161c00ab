#include "lib/leaks/common.h"
#include "lib/leaks/summary.h"

#include <inttypes.h>
#include <stdio.h>

static bool has_leaked(const struct summary_context *context) {
    return !context->ended && !context->adopted && context->kind != CONTEXT_PRIMARY;
}

void check_context_leaks(const struct process_summary *summary, size_t first, size_t end) {
    size_t leaked = 0;
    for (size_t i = first; i < end; i++)
        leaked += has_leaked(&summary->contexts[i]);
    for (size_t i = first; i < end; i++) {
        const struct summary_context *context = &summary->contexts[i];
        if (!has_leaked(context))
            continue;
        bool green = context->kind == CONTEXT_GREEN;
        char message[MESSAGE_SIZE], others[64] = "was";
        const char *why;
        enum severity severity = summary_doubt(summary, SEVERITY_ERROR, &why);
        if (leaked > 1)
            snprintf(others, sizeof others, "and %zu more from its call site were", leaked - 1);
        snprintf(message, sizeof message, "%scontext #%" PRIu32 " %s never destroyed%s",
                 green ? "green " : "", context->id, others, why);
        summary->report(summary->user,
                        &(struct summary_fault){
                            .check = CHECK_CONTEXT_LEAK,
                            .severity = severity,
                            .count = 1,
                            .context = context,
                            .message = message,
                            .help = green ? "call cuGreenCtxDestroy when its work is done"
                                          : "call cuCtxDestroy when its work is done, or share the "
                                            "primary context (cuDevicePrimaryCtxRetain)"});
    }
}
