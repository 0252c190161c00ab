#include "lib/leaks/summary.h"

#include "lib/leaks/common.h"

static int by_site(const void *left, const void *right) {
    const struct summary_context *a = left, *b = right;
    return a->site != b->site ? ORDER(a->site, b->site) : ORDER(a->id, b->id);
}

/* Where the run of contexts from the call site of `first` ends. */
static size_t end_of_site(const struct process_summary *summary, size_t first) {
    size_t end = first;
    while (end < summary->context_count &&
           summary->contexts[end].site == summary->contexts[first].site)
        end++;
    return end;
}

void process_summary_check(const struct process_summary *summary) {
    bool over = summary->ending != ENDING_RUNNING;
    summary_sort(summary->contexts, summary->context_count, sizeof *summary->contexts, by_site);
    for (size_t first = 0, end; first < summary->context_count; first = end) {
        end = end_of_site(summary, first);
        if (over)
            check_context_leaks(summary, first, end);
        check_churn(summary, first, end);
    }
    if (over)
        check_primary_leaks(summary);
    check_strays(summary);
}
