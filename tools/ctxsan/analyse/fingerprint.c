/* Names for findings that outlast a rebuild. Baselines store them, so they must not change. */
#include "tools/ctxsan/analyse/findings.h"

#include <string.h>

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
    uint64_t family = hash_text(HASH_START, finding_check_name(finding));
    return hash_function(hash_function(family, cause->site), cause->family_frame);
}

struct member {
    struct finding *finding;
    uint64_t family;
    uint64_t places[4];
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

/* Findings have one key only where --by-label has split them. The first then stands for all. */
static struct finding *first_of_key(struct map *by_key, struct finding *finding) {
    void **first = map_slot(by_key, &finding->key, sizeof finding->key);
    return *first ? *first : (*first = finding);
}

/* Two launches of one kernel are told apart, but have the frames that a fingerprint knows in
 * common. */
static struct finding *first_alike(struct report *report, struct map *by_frames,
                                   struct finding *finding) {
    const struct stack *cause = finding_cause(report, finding);
    if (!cause->site)
        return finding;
    const uint64_t key[] = {finding_family(report, finding), finding->severity,
                            frame_hash(cause->site_hash, cause->family_frame)};
    void **first = map_slot(by_frames, key, sizeof key);
    return *first ? *first : (*first = finding);
}

void findings_fingerprint(struct report *report) {
    ARRAY(struct member) members = {0};
    struct map by_key = {0}, by_frames = {0};
    for (size_t i = 0; i < report->findings.count; i++) {
        struct finding *finding = report->findings.items[i];
        const struct stack *cause = finding_cause(report, finding);
        if (first_alike(report, &by_frames, first_of_key(&by_key, finding)) == finding)
            ARRAY_ADD(
                members,
                (struct member){finding,
                                finding_family(report, finding),
                                {place_of(cause->family_frame), place_of(cause->site),
                                 SEVERITY_ERROR - finding->severity, place_of(cause->user_frame)}});
    }
    ARRAY_SORT(members, by_family_and_place);
    for (size_t i = 0, number = 0; i < members.count; i++) {
        const struct member *member = &members.items[i];
        number = i && member[-1].family == member->family ? number + 1 : 1;
        member->finding->fingerprint = pool_format(FAMILY_FORMAT "-%zu", member->family, number);
    }
    for (size_t i = 0; i < report->findings.count; i++) {
        struct finding *finding = report->findings.items[i];
        finding->fingerprint =
            first_alike(report, &by_frames, first_of_key(&by_key, finding))->fingerprint;
    }
}
