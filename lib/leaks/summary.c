#include "lib/leaks/summary.h"

#include "lib/common/options.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum {
    CHURN_CYCLES = 5,
    MESSAGE_SIZE = 400
};

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

typedef int comparison(const void *, const void *);

static void swap(char *first, char *second, size_t size) {
    char held[sizeof(struct summary_context) + sizeof(struct summary_reference)];
    memcpy(held, first, size);
    memcpy(first, second, size);
    memcpy(second, held, size);
}

static void sift(char *items, size_t root, size_t count, size_t size, comparison *compare) {
    for (size_t child; (child = 2 * root + 1) < count; root = child) {
        if (child + 1 < count && compare(items + child * size, items + (child + 1) * size) < 0)
            child++;
        if (compare(items + root * size, items + child * size) >= 0)
            return;
        swap(items + root * size, items + child * size, size);
    }
}

/* A heapsort, since qsort may call the malloc of a program whose heap a dead context has spoilt. */
static void sort(void *array, size_t count, size_t size, comparison *compare) {
    char *items = array;
    for (size_t root = count / 2; root-- > 0;)
        sift(items, root, count, size, compare);
    while (count-- > 1) {
        swap(items, items + count * size, size);
        sift(items, 0, count, size, compare);
    }
}

static int by_site(const void *left, const void *right) {
    const struct summary_context *a = left, *b = right;
    return a->site != b->site ? ORDER(a->site, b->site) : ORDER(a->id, b->id);
}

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

/* Lowers a leak's severity by how sure we can be that the clean-up was never going to come. */
static enum severity doubt(const struct process_summary *summary, enum severity severity,
                           const char **why) {
    *why = summary->lost_records               ? " (the log lost records)"
           : summary->ending == ENDING_KILLED  ? " (the process was killed)"
           : summary->ending == ENDING_UNKNOWN ? " (how the process ended is unknown)"
                                               : "";
    if (summary->lost_records || summary->ending == ENDING_KILLED)
        return SEVERITY_NOTE;
    return summary->ending == ENDING_UNKNOWN && severity == SEVERITY_ERROR ? SEVERITY_WARNING
                                                                           : severity;
}

/* Where the run of contexts from the call site of `first` ends. */
static size_t end_of_site(const struct process_summary *summary, size_t first) {
    size_t end = first;
    while (end < summary->context_count &&
           summary->contexts[end].site == summary->contexts[first].site)
        end++;
    return end;
}

static bool has_leaked(const struct summary_context *context) {
    return !context->ended && !context->adopted && context->kind != CONTEXT_PRIMARY;
}

static void check_context_leaks(const struct process_summary *summary, size_t first, size_t end) {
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
        enum severity severity = doubt(summary, SEVERITY_ERROR, &why);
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

static void check_primary_leaks(const struct process_summary *summary) {
    struct summary_reference *references = summary->references;
    sort(references, summary->reference_count, sizeof *references, by_taker);
    for (size_t first = 0, next = 0; first < summary->reference_count; first = next) {
        const struct summary_reference *reference = &references[first];
        uint64_t count = 0;
        for (; next < summary->reference_count && !by_taker(reference, &references[next]); next++)
            count += references[next].count;
        if (!count)
            continue;
        char message[MESSAGE_SIZE];
        const char *why;
        enum severity severity = doubt(summary, count > 1 ? SEVERITY_WARNING : SEVERITY_NOTE, &why);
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

static bool on_known_device(const struct summary_context *context) {
    return context->device >= 0 && context->device < MAX_DEVICES;
}

static void check_strays(const struct process_summary *summary) {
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

static void check_churn(const struct process_summary *summary, size_t first, size_t end) {
    const struct summary_context *example = NULL;
    uint64_t cycles = 0, cost = 0;
    for (size_t i = first; i < end; i++) {
        const struct summary_context *context = &summary->contexts[i];
        if (!context->ended || context->adopted)
            continue;
        example = example ? example : context;
        cycles++;
        cost += (uint64_t)context->cost;
    }
    if (cycles < CHURN_CYCLES)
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

void process_summary_check(const struct process_summary *summary) {
    bool over = summary->ending != ENDING_RUNNING;
    sort(summary->contexts, summary->context_count, sizeof *summary->contexts, by_site);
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
