#include "lib/leaks/common.h"
#include "lib/leaks/summary.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    CHURN_CYCLES = 5
};

void check_churn(const struct process_summary *summary, size_t first, size_t end) {
    const struct summary_context *example = NULL;
    uint64_t cycles = 0, cost = 0;
    for (size_t i = first; i < end; i++) {
        const struct summary_context *context = &summary->contexts[i];
        cycles += context->unlisted;
        cost += (uint64_t)context->unlisted_cost;
        if (!context->ended || context->adopted)
            continue;
        example = example ? example : context;
        cycles++;
        cost += (uint64_t)context->cost;
    }
    if (!example || cycles < CHURN_CYCLES)
        return;
    char message[MESSAGE_SIZE];
    snprintf(message, sizeof message,
             "one call site opened %" PRIu64 " contexts that were ended again, at a cost of "
             "%" PRIu64 ".%" PRIu64 " ms",
             cycles, cost / 1000000, cost / 100000 % 10);
    summary->report(summary->user,
                    &(struct summary_fault){.check = CHECK_CONTEXT_CHURN,
                                            .severity = SEVERITY_NOTE,
                                            .count = cycles,
                                            .context = example,
                                            .message = message,
                                            .help = "open one context and reuse it"});
}
