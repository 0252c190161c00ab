#include "lib/checks/stack_checks.h"
#include "lib/findings/findings.h"
#include "lib/findings/print.h"
#include "lib/model/binders.h"
#include "lib/model/contexts.h"
#include "lib/model/shadow_stack.h"
#include "lib/model/threads.h"

enum {
    RULE_LIFTED_IN = 13050
};

bool green_sharing_is_forbidden(const struct model *model) {
    return model->driver_version < RULE_LIFTED_IN;
}

void check_green_shared(struct model *model, struct thread *thread) {
    struct context *green = context_of_slot(model, thread_top(thread));
    struct thread *other = green ? binders_find_sharer(model, thread) : NULL;
    if (!other)
        return;
    struct event theirs = thread_event(other, RELAXED_LOAD(thread_top(other)->bound));
    struct finding finding;
    if (!thread_is_live(model, other) ||
        !finding_open(&finding, model, CHECK_GREEN_SHARED, SEVERITY_WARNING, green->created.stack))
        return;
    theirs.who = other->who;
    finding_add_bound(&finding, thread, thread_top(thread));
    finding_add_event(&finding, "already made current", &theirs, green);
    finding_add_created(&finding, green);
    char one[THREAD_LABEL_SIZE], two[THREAD_LABEL_SIZE];
    finding_remark(&finding,
                   "drivers before CUDA 13.5 allow it on one thread at a time, and do not check");
    finding_close(&finding, "give each thread its own green context, or share only its streams",
                  "green context #%u is current on both thread %s and thread %s", green->id,
                  thread_label(&other->who, one), thread_label(&thread->who, two));
}
