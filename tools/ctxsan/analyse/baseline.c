/* An old finding excuses one new finding of its family, so a second fault in a function is new.
 * The text of their source lines tells which of the two that is. */
#include "tools/ctxsan/analyse/findings.h"

#include "tools/ctxsan/report/source.h"
#include "tools/ctxsan/util/files.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

enum {
    MAX_BASELINE = 1 << 30
};

struct old_finding {
    const char *fingerprint, *source;
    enum severity severity;
    bool taken;
    struct old_finding *next; /* in its family */
};

enum likeness {
    SAME_SOURCE,
    SAME_FINGERPRINT,
    SAME_FAMILY,
    LIKENESS_COUNT
};

static const cJSON *read_report(const char *path) {
    size_t size;
    const char *text = read_all(open(path, O_RDONLY | O_CLOEXEC), MAX_BASELINE, &size);
    if (!text) {
        complain("%s: cannot read the baseline: %s", path, strerror(errno));
        return NULL;
    }
    if (why_packed(text, size)) {
        complain("%s: not a baseline: %s", path, why_packed(text, size));
        return NULL;
    }
    bool too_deep = json_is_too_deep(text, size);
    const cJSON *old = too_deep ? NULL : json_parse(text, size);
    int version = field_int(old, "version");
    if (!old && !too_deep && json_ran_out_of_memory())
        complain("%s: cannot read the baseline: out of memory", path);
    else if (!old)
        complain("%s: not a baseline, which --format json writes: %s", path,
                 too_deep ? "it is nested too deeply" : json_problem(text, size));
    else if (version > REPORT_VERSION)
        complain("%s: baseline version %d is from a newer ctxsan; this one reads version %d", path,
                 version, REPORT_VERSION);
    else if (version != REPORT_VERSION || !cJSON_IsArray(field(old, "findings")))
        complain("%s: not a baseline: it lacks the version or findings of a JSON report", path);
    else
        return old;
    return NULL;
}

static struct old_finding **family_of(struct map *families, const char *fingerprint) {
    return (struct old_finding **)map_slot(families, fingerprint,
                                           strnlen(fingerprint, FAMILY_LENGTH));
}

static bool claim(struct old_finding *old, const struct finding *finding, const char *source,
                  enum likeness likeness) {
    for (; old; old = old->next) {
        bool alike = likeness == SAME_SOURCE ? source && old->source == source
                     : likeness == SAME_FINGERPRINT
                         ? !strcmp(old->fingerprint, finding->fingerprint)
                         : true;
        if (alike && !old->taken && old->severity >= finding->severity)
            return old->taken = true;
    }
    return false;
}

/* What a rule now hides is still there. */
static void claim_suppressed(struct report *report, struct map *families) {
    for (size_t i = 0; i < report->suppressed.count; i++) {
        struct finding *finding = report->suppressed.items[i];
        const char *family = pool_format(FAMILY_FORMAT, finding_family(report, finding));
        finding->in_baseline = claim(*family_of(families, family), finding, NULL, SAME_FAMILY);
        report->fixed -= finding->in_baseline;
    }
}

bool baseline_apply(struct report *report, const char *path) {
    const cJSON *baseline = read_report(path);
    if (!baseline)
        return false;
    struct map families = {0}, excused = {0};
    for (const cJSON *item = field_items(baseline, "findings"); item; item = item->next) {
        struct old_finding *old = pool_alloc(sizeof *old);
        old->fingerprint = field_text(item, "fingerprint");
        old->source = field_text(item, "source");
        report->fixed++;
        if (!old->fingerprint ||
            !severity_from_name(field_text_or(item, "severity", "error"), &old->severity))
            return complain("%s: finding %zu has no fingerprint or a bad severity", path,
                            report->fixed);
        old->next = *family_of(&families, old->fingerprint);
        *family_of(&families, old->fingerprint) = old;
    }
    for (enum likeness likeness = 0; likeness < LIKENESS_COUNT; likeness++) {
        for (size_t i = 0; i < report->findings.count; i++) {
            struct finding *finding = report->findings.items[i];
            const struct frame *user_frame = finding_cause(report, finding)->user_frame;
            /* With --by-label, the findings of one fault share a fingerprint and an excuse. */
            void **excuse = map_slot(&excused, finding->fingerprint, strlen(finding->fingerprint));
            if (!*excuse &&
                claim(*family_of(&families, finding->fingerprint), finding,
                      intern(source_text(report, finding->process, user_frame)), likeness)) {
                *excuse = finding;
                report->fixed--;
            }
            report->known += *excuse && !finding->in_baseline;
            finding->in_baseline = *excuse;
        }
    }
    claim_suppressed(report, &families);
    return true;
}
