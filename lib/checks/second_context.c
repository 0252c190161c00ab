/* Two libraries that each open a context most often do not know of each other. One that opens both
 * may only be probing, so it is told once both have worked. */
#include "lib/checks/setup_checks.h"
#include "lib/findings/findings.h"
#include "lib/model/contexts.h"
#include "lib/model/holdings.h"

#include <inttypes.h>

enum {
    SEARCHED = 64 /* of the live contexts, when it is the primary that comes second */
};

static void check_pair(struct model *model, struct context *created, struct context *primary,
                       const struct context *working) {
    if (!primary || !primary->retained || created->kind != CONTEXT_CREATED || created->adopted ||
        created->device != primary->device || created->state != CONTEXT_ALIVE ||
        created->beside_primary)
        return;
    const struct library *creator = model_library(model, &created->created);
    const struct library *retainer = model_library(model, &primary->created);
    bool both_work =
        (created->worked || created == working) && (primary->worked || primary == working);
    if (creator == retainer && !both_work)
        return;
    created->beside_primary = true;
    struct finding finding;
    if (!finding_open(&finding, model, CHECK_SECOND_CONTEXT, SEVERITY_NOTE, created->created.stack))
        return;
    finding_add_created(&finding, created);
    finding_add_event(&finding, "primary opened", &primary->created, primary);
    finding_field(&finding, "\"held_bytes\":%" PRId64, holdings_of_context(model, created->id));
    finding_close(
        &finding,
        "share the primary context (cuDevicePrimaryCtxRetain), unless the two must be kept apart",
        "%s created context #%u on GPU %d, beside the primary context that %s opened",
        library_name(creator), created->id, created->device,
        creator == retainer ? "it also" : library_name(retainer));
}

void check_second_context(struct model *model, struct context *context, bool works) {
    const struct device *device = model_device(model, context->device);
    const struct context *working = works ? context : NULL;
    if (!device)
        return;
    if (context->kind != CONTEXT_PRIMARY) {
        check_pair(model, context, primary_if_active(device), working);
        return;
    }
    struct context *other = model->contexts.alive;
    for (unsigned i = 0; other && i < SEARCHED; i++, other = other->next)
        check_pair(model, other, context, working);
}
