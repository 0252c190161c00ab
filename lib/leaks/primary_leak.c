#include "lib/leaks/common.h"
#include "lib/leaks/summary.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static int by_taker(const void *left, const void *right) {
    const struct summary_reference *a = left, *b = right;
    if (a->device != b->device)
        return ORDER(a->device, b->device);
    if (a->site != b->site)
        return ORDER(a->site, b->site);
    if (a->thread != b->thread)
        return ORDER(a->thread, b->thread);
    return strcmp(a->holder ? a->holder : "", b->holder ? b->holder : "");
}

void check_primary_leaks(const struct process_summary *summary) {
    struct summary_reference *references = summary->references;
    summary_sort(references, summary->reference_count, sizeof *references, by_taker);
    for (size_t first = 0, next = 0; first < summary->reference_count; first = next) {
        const struct summary_reference *reference = &references[first];
        uint64_t count = 0;
        for (; next < summary->reference_count && !by_taker(reference, &references[next]); next++)
            count += references[next].count;
        if (!count)
            continue;
        char message[MESSAGE_SIZE];
        const char *why;
        enum severity severity =
            summary_doubt(summary, count > 1 ? SEVERITY_WARNING : SEVERITY_NOTE, &why);
        snprintf(message, sizeof message,
                 "%.200s kept %" PRIu64 " reference%s to a primary context%s",
                 reference->holder ? reference->holder : "the program", count, count > 1 ? "s" : "",
                 count > 1 ? why : "");
        summary->report(summary->user,
                        &(struct summary_fault){
                            .check = CHECK_PRIMARY_LEAK,
                            .severity = severity,
                            .count = count,
                            .reference = reference,
                            .message = message,
                            .help = count > 1
                                        ? "pair each cuDevicePrimaryCtxRetain with a release, "
                                          "or retain once and keep the handle"
                                        : "none needed if it is meant to last as long as the "
                                          "process; otherwise release it"});
    }
}
