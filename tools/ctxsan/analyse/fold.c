/* Repeats of one fault, in a process and across a job, become one finding. */
#include "tools/ctxsan/analyse/findings.h"

#include <string.h>

/* The user's frame counts too: in a framework every fault has the same call site. */
static uint64_t fold_key(struct report *report, const struct finding *finding) {
    const struct stack *cause = finding_cause(report, finding);
    uint64_t key = hash_number(hash_number(HASH_START, finding->check), finding->severity);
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

static void take_story(struct finding *kept, const struct finding *from) {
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
    take_story(kept, first);
    kept->order = report->findings.count;
    if (kept->suppressed_by)
        ARRAY_ADD(report->suppressed, kept);
    else
        ARRAY_ADD(report->findings, kept);
    return kept;
}

const struct finding *findings_add(struct report *report, const struct finding *occurrence) {
    const struct request *request = report->request;
    struct finding next = *occurrence;
    if (next.process->overridden[next.check])
        next.severity = next.process->override[next.check];
    next.severity = options_severity(&request->options, next.check, next.severity);
    if (next.severity == SEVERITY_OFF ||
        (request->context != UNKNOWN && !cites(&next, request->context)))
        return NULL;

    /* Before folding, since a rule may match one path to a call site and not another. */
    struct listed_suppression *rule = suppressions_match(report, &next);
    if (rule)
        rule->uses += next.count;
    next.suppressed_by = rule;
    next.key = key_of_fold(report, &next);

    const uint64_t key[] = {next.key, (uintptr_t)rule};
    struct finding **slot = (struct finding **)map_slot(&report->folded, key, sizeof key);
    if (!*slot)
        *slot = keep(report, &next);
    struct finding *finding = *slot;
    /* A later symptom may tell more, as a refused release does of the one that took its place. */
    if (next.process == finding->process && next.events.count > finding->events.count)
        take_story(finding, &next);
    finding->count += next.count;
    process_list_add(&finding->processes, next.process);
    if (!rule && next.contexts.count) {
        struct context *context = next.contexts.items[0];
        if (!context->finding || context->finding->severity < finding->severity)
            context->finding = finding;
    }
    return finding;
}

/* No line, offset, folder or library version goes in, since a rebuild changes those. */
static uint64_t hash_function(uint64_t hash, const struct frame *frame) {
    if (!frame)
        return hash;
    hash = hash_text(hash, frame->function);
    if (frame->file)
        return hash_text(hash, path_base(frame->file));
    const char *library = frame->library ? frame->library : "";
    return hash_text(hash, pool_format("%.*s", (int)strcspn(library, "."), library));
}

uint64_t finding_family(struct report *report, const struct finding *finding) {
    const struct stack *cause = finding_cause(report, finding);
    uint64_t family = hash_text(HASH_START, checks[finding->check].name);
    return hash_function(hash_function(family, cause->site), cause->user_frame);
}

struct member {
    struct finding *finding;
    uint64_t family;
    uint64_t places[3];
};

static uint64_t place_of(const struct frame *frame) {
    return !frame ? 0 : frame->line ? (uint64_t)frame->line : frame->offset;
}

static int by_family_and_place(const void *left, const void *right) {
    const struct member *a = left, *b = right;
    if (a->family != b->family)
        return COMPARE(a->family, b->family);
    for (size_t i = 0; i < COUNT_OF(a->places); i++)
        if (a->places[i] != b->places[i])
            return COMPARE(a->places[i], b->places[i]);
    return COMPARE(a->finding->key, b->finding->key);
}

static void give_fingerprints(struct report *report) {
    ARRAY(struct member) members = {0};
    for (size_t i = 0; i < report->findings.count; i++) {
        struct finding *finding = report->findings.items[i];
        const struct stack *cause = finding_cause(report, finding);
        ARRAY_ADD(members, (struct member){finding,
                                           finding_family(report, finding),
                                           {place_of(cause->user_frame), place_of(cause->site),
                                            SEVERITY_ERROR - finding->severity}});
    }
    ARRAY_SORT(members, by_family_and_place);
    for (size_t i = 0, number = 0; i < members.count; i++) {
        const struct member *member = &members.items[i];
        number = i && member[-1].family == member->family ? number + 1 : 1;
        member->finding->fingerprint = pool_format(FAMILY_FORMAT "-%zu", member->family, number);
    }
}

static int by_gravity(const void *left, const void *right) {
    const struct finding *a = *(struct finding *const *)left, *b = *(struct finding *const *)right;
    return a->severity != b->severity ? COMPARE(b->severity, a->severity)
                                      : COMPARE(a->order, b->order);
}

void findings_finish(struct report *report) {
    ARRAY_SORT(report->findings, by_gravity);
    for (size_t i = 0; i < report->findings.count; i++)
        report->findings.items[i]->order = i;
    give_fingerprints(report);
}
