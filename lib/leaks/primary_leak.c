#include "lib/leaks/common.h"
#include "lib/leaks/summary.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static int by_taker(const struct summary_reference *a, const struct summary_reference *b) {
    if (a->device != b->device)
        return ORDER(a->device, b->device);
    if (a->site != b->site)
        return ORDER(a->site, b->site);
    if (a->owner != b->owner)
        return ORDER(a->owner, b->owner);
    return strcmp(a->holder ? a->holder : "", b->holder ? b->holder : "");
}

static uint64_t surely_kept(const struct summary_reference *reference) {
    return reference->count > reference->doubtful ? reference->count - reference->doubtful : 0;
}

/* Several stacks may share a call site, as the callers of a wrapper do. The worst comes first. */
static int by_taker_and_count(const void *left, const void *right) {
    const struct summary_reference *a = left, *b = right;
    int order = by_taker(a, b);
    order = order ? order : ORDER(surely_kept(b), surely_kept(a));
    return order ? order : ORDER(b->count, a->count);
}

static void describe(struct summary_fault *fault, char *message, uint64_t each, const char *why) {
    const struct summary_reference *reference = fault->reference;
    const char *holder = reference->holder ? reference->holder : "the program";
    if (fault->routine) {
        snprintf(message, MESSAGE_SIZE,
                 "%.200s kept 1 reference to a primary context, as the CUDA runtime always does",
                 holder);
        fault->help = "none needed: NVIDIA's code holds it for as long as the process lives";
        return;
    }
    snprintf(message, MESSAGE_SIZE, "%.200s kept %" PRIu64 " reference%s to a primary context%s%s",
             holder, each, each > 1 ? "s" : "",
             fault->unsure ? ", and it cannot be told from which retain" : "", each > 1 ? why : "");
    fault->remark =
        fault->unsure
            ? "a release does not say which retain it undoes, so each of these is a candidate"
            : NULL;
    fault->help =
        fault->severity > SEVERITY_NOTE || each > 1
            ? "pair each cuDevicePrimaryCtxRetain with a release, or retain once and keep the "
              "handle"
            : "none needed if it is meant to last as long as the process; otherwise release it";
}

/* The references that one call site left on one thread. */
static void report_group(const struct process_summary *summary,
                         const struct summary_reference *group, size_t size) {
    uint64_t count = 0, sure = 0, rivals = 0;
    for (size_t i = 0; i < size; i++) {
        count += group[i].count;
        sure += surely_kept(&group[i]);
        if (group[i].doubtful && group[i].rivals > rivals)
            rivals = group[i].rivals;
    }
    if (!count)
        return;
    uint64_t each = group->one_each ? 1 : count;
    /* Several rivals may each have kept one, which is no fault. */
    bool repeated = each > 1 && (sure || count > rivals);
    const char *why;
    char message[MESSAGE_SIZE];
    struct summary_fault fault = {
        .check = CHECK_PRIMARY_LEAK,
        .severity = summary_doubt(summary, repeated ? SEVERITY_WARNING : SEVERITY_NOTE, &why),
        .count = count,
        .reference = group,
        .reference_count = size < SUMMARY_STACKS_SHOWN ? size : SUMMARY_STACKS_SHOWN,
        .routine = each == 1 && group->by_nvidia,
        .message = message};
    fault.unsure = sure < count && sure < 2 && !fault.routine;
    while (!group[fault.reference_count - 1].count)
        fault.reference_count--;
    describe(&fault, message, each, why);
    summary->report(summary->user, &fault);
}

void check_primary_leaks(const struct process_summary *summary) {
    struct summary_reference *references = summary->references;
    summary_sort(references, summary->reference_count, sizeof *references, by_taker_and_count);
    for (size_t first = 0, next = 0; first < summary->reference_count; first = next) {
        while (next < summary->reference_count && !by_taker(&references[first], &references[next]))
            next++;
        report_group(summary, &references[first], next - first);
    }
}
