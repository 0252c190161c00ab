/* Repeats of one fault, in a process and across a job, become one finding. */
#include "tools/ctxsan/analyse/findings.h"

#include <fnmatch.h>
#include <string.h>

/* The user's frame counts too: in a framework every fault has the same call site. */
static uint64_t fold_key(struct report *report, const struct finding *finding) {
    const struct stack *cause = finding_cause(report, finding);
    uint64_t key = hash_number(hash_number(HASH_START, finding->check), finding->severity);
    if (finding->newer_check)
        key = hash_text(key, finding->newer_check);
    /* A framework that runs out of memory tries again from another of its own call sites. */
    if (finding->check == CHECK_OUT_OF_MEMORY && cause->has_user_frame)
        return hash_number(key, cause->user_hash);
    if (cause->site)
        return hash_number(key, cause->place_hash);
    for (size_t i = 0; i < finding->events.count; i++) {
        const struct event *event = &finding->events.items[i].event;
        key = hash_number(hash_text(key, event->call), event_stack(report, event)->place_hash);
    }
    return key;
}

/* The shim may know two stories for one fault although their causes differ. */
static uint64_t key_of_fold(struct report *report, const struct finding *story) {
    if (story->fold <= 0)
        return fold_key(report, story);
    const uint64_t fold[] = {story->process->index, (uint64_t)story->fold, story->check,
                             story->severity, (uintptr_t)story->suppressed_by};
    uint64_t **key = (uint64_t **)map_slot(&report->folds, fold, sizeof fold);
    if (!*key) {
        *key = pool_alloc(sizeof **key);
        **key = fold_key(report, story);
    }
    return **key;
}

static bool cites(const struct finding *finding, int64_t id) {
    for (size_t i = 0; i < finding->contexts.count; i++)
        if (finding->contexts.items[i]->id == id)
            return true;
    return false;
}

static void *duplicate(const void *items, size_t size) {
    return size ? memcpy(pool_alloc(size), items, size) : NULL;
}

void finding_take_story(struct finding *kept, const struct finding *from) {
    kept->message = intern(from->message);
    kept->help = intern(from->help);
    kept->cause = from->cause;
    kept->result = from->result;
    kept->error = from->error;
    kept->driver_log = from->driver_log;
    kept->remarks = from->remarks;
    kept->extra = from->extra;
    kept->resources = from->resources;
    kept->contexts = from->contexts;
    kept->contexts.items =
        duplicate(from->contexts.items, from->contexts.count * sizeof *from->contexts.items);
    kept->events = from->events;
    kept->events.items =
        duplicate(from->events.items, from->events.count * sizeof *from->events.items);
}

static struct finding *keep(struct report *report, const struct finding *first) {
    struct finding *kept = duplicate(first, sizeof *first);
    kept->count = 0;
    finding_take_story(kept, first);
    kept->order = report->findings.count;
    if (kept->suppressed_by)
        ARRAY_ADD(report->suppressed, kept);
    else
        ARRAY_ADD(report->findings, kept);
    return kept;
}

/* The brackets in a test's ID, as in test_add[2], may be meant literally. */
static bool event_has_label(const struct finding_event *told, const char *glob) {
    const struct labels *labels = told->event.labels;
    for (size_t i = 0; labels && i < labels->all.count; i++)
        if (glob_matches(glob, labels->all.items[i]) || !fnmatch(glob, labels->all.items[i], 0))
            return true;
    return false;
}

static bool is_asked_for(const struct request *request, const struct finding *story) {
    if (request->context != UNKNOWN && !cites(story, request->context))
        return false;
    return !request->label ||
           (story->events.count &&
            (event_has_label(&story->events.items[story->cause], request->label) ||
             event_has_label(&story->events.items[0], request->label)));
}

static enum severity chosen_severity(const struct request *request, const struct finding *story) {
    if (story->newer_check)
        return story->severity;
    const struct process *process = story->process;
    return options_severity(&request->options, story->check,
                            process->overridden[story->check] ? process->override[story->check]
                                                              : story->severity);
}

static struct finding **slot_of(struct report *report, const struct finding *story) {
    uint64_t key[] = {story->key, (uintptr_t)story->suppressed_by, 0};
    if (report->request->by_label) {
        const struct labels *labels = finding_labels(story);
        key[2] = hash_number(HASH_START, story->process->index);
        for (size_t i = 0; labels && i < labels->all.count; i++)
            key[2] = hash_text(key[2], labels->all.items[i]);
    }
    return (struct finding **)map_slot(&report->folded, key, sizeof key);
}

static void tally(struct report *report, struct finding *finding, const struct finding *story) {
    const struct stack *cause = finding_cause(report, story);
    const void *key[] = {finding, cause};
    void **slot = map_slot(&report->tallies, key, sizeof key);
    if (!*slot) {
        *slot = finding;
        ARRAY_ADD(finding->causes, cause);
    }
    if (report->request->by_label && story->cause && story->events.items[0].event.labels)
        ARRAY_ADD(finding->noticed_under, story->events.items[0].event.labels);
    const char *label = finding_label(story);
    if (!(key[1] = label))
        return;
    struct label_count **count = (struct label_count **)map_slot(&report->tallies, key, sizeof key);
    if (!*count) {
        *count = pool_alloc(sizeof **count);
        (*count)->label = label;
        ARRAY_ADD(finding->by_label, *count);
    }
    (*count)->count += story->count;
}

struct finding *findings_add(struct report *report, const struct finding *occurrence) {
    struct finding next = *occurrence;
    next.severity = chosen_severity(report->request, occurrence);
    if (next.severity == SEVERITY_OFF || !is_asked_for(report->request, &next))
        return NULL;
    next.routine = next.severity == SEVERITY_NOTE && note_is_routine(report, occurrence);

    /* Before folding, since a rule may match one path to a call site and not another. */
    struct listed_suppression *rule = suppressions_match(report, &next);
    if (rule)
        rule->uses += next.count;
    next.suppressed_by = rule;
    next.key = key_of_fold(report, &next);

    struct finding **slot = slot_of(report, &next);
    if (!*slot)
        *slot = keep(report, &next);
    struct finding *finding = *slot;
    /* A later symptom may tell more, as a refused release does of the one that took its place. */
    if (next.process == finding->process && next.events.count > finding->events.count)
        finding_take_story(finding, &next);
    finding->count += next.count;
    finding->routine &= next.routine;
    tally(report, finding, &next);
    process_list_add(&finding->processes, next.process);
    if (!rule && next.contexts.count) {
        struct context *context = next.contexts.items[0];
        if (!context->finding || context->finding->severity < finding->severity)
            context->finding = finding;
    }
    return finding;
}

static int by_gravity(const void *left, const void *right) {
    const struct finding *a = *(struct finding *const *)left, *b = *(struct finding *const *)right;
    return a->severity != b->severity ? COMPARE(b->severity, a->severity)
                                      : COMPARE(a->order, b->order);
}

void findings_finish(struct report *report) {
    ARRAY_SORT(report->findings, by_gravity);
    for (size_t i = 0; i < report->findings.count; i++) {
        report->findings.items[i]->order = i;
        finding_reword(report, report->findings.items[i]);
    }
    for (size_t i = 0; i < report->suppressed.count; i++)
        finding_reword(report, report->suppressed.items[i]);
    notes_mark_said_already(report);
    findings_fingerprint(report);
}
