/* lost-in-reset for host memory: the process died of a bad address after a context's end had
 * unmapped some of its memory. Nobody saw the address, so this is only a possibility. */
#include "lib/common/sizes.h"
#include "tools/ctxsan/analyse/joins.h"
#include "tools/ctxsan/analyse/story.h"
#include "tools/ctxsan/report/unmapped.h"

#include <signal.h>

enum {
    EARLIER_SHOWN = 2
};

/* A dead handle crashes the driver, which is explanation enough. */
static bool has_other_cause(const struct process *process) {
    for (size_t i = 0; i < process->findings.count; i++) {
        const struct finding *story = story_at(process, i);
        if (story->check == CHECK_USE_AFTER_DESTROY && !story->result)
            return true;
    }
    return false;
}

static void add_memory(struct finding *story, struct process *process,
                       const struct unmapped *unmapped) {
    for (size_t i = 0; i < unmapped->memory.count; i++) {
        const struct unmapped_memory *memory = &unmapped->memory.items[i];
        const char *role = pool_format("%s allocation created", memory->kind);
        story_detail(story_add_event(story, role, process, &memory->made, unmapped->context),
                     "%s at 0x%llx", size_text(memory->size).text,
                     (unsigned long long)memory->address);
    }
}

static void tell(struct process *process, const struct unmapped *unmapped) {
    struct finding *story = story_new(
        process, CHECK_LOST_IN_RESET, SEVERITY_WARNING,
        "copy results out of pinned and managed memory before its context ends, which unmaps it",
        "the process died of %s, and may have touched %s memory that was unmapped when its "
        "context was %s",
        process->signal == SIGBUS ? "SIGBUS" : "SIGSEGV", unmapped->memory.items[0].kind,
        unmapped->how);
    story_blame(
        story, story_add_event(story, unmapped->how, process, &unmapped->ended, unmapped->context));
    add_memory(story, process, unmapped);
    if (unmapped->count > (int64_t)unmapped->memory.count)
        story_remark(story, "%lld such allocations ended with the context",
                     (long long)unmapped->count);
    if (!unmapped->earlier)
        return;
    story_remark(story,
                 "earlier ends unmapped such memory too, and ctxsan cannot tell which was touched");
    const struct unmapped *each = unmapped->earlier;
    for (unsigned shown = 0; each && shown < EARLIER_SHOWN; each = each->earlier, shown++) {
        story_add_event(story, each->how, process, &each->ended, each->context);
        add_memory(story, process, each);
    }
}

void unmapped_join(struct report *report) {
    for (size_t i = 0; i < report->processes.count; i++) {
        struct process *process = report->processes.items[i];
        if (process->unmapped && (process->signal == SIGSEGV || process->signal == SIGBUS) &&
            !has_other_cause(process))
            tell(process, process->unmapped);
    }
}
