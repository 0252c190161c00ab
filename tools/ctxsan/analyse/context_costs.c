#include "tools/ctxsan/analyse/context_costs.h"

#include "tools/ctxsan/analyse/story.h"
#include "tools/ctxsan/report/contexts.h"
#include "tools/ctxsan/report/describe.h"
#include "tools/ctxsan/report/memory.h"
#include "tools/ctxsan/util/json_tree.h"

#include <inttypes.h>

static void add_cost(struct finding *story, const struct context *context, int64_t held,
                     const char *verb) {
    int64_t own = context_memory(context);
    tree_number(&story->extra, "held_bytes", held);
    if (held > 0 && own != UNKNOWN)
        story_remark(story,
                     "context #%" PRId64
                     " %s %s of allocations, besides about %s that the context itself takes",
                     context->id, verb, describe_size(held), describe_size(own));
    else if (held > 0)
        story_remark(story, "context #%" PRId64 " %s %s of allocations", context->id, verb,
                     describe_size(held));
    else if (own != UNKNOWN)
        story_remark(story, "context #%" PRId64 " itself takes about %s of GPU memory", context->id,
                     describe_size(own));
}

void context_leak_add_cost(struct finding *leak, const struct context *context) {
    add_cost(leak, context, memory_of_context(leak->process, context->id), "still held");
}

void second_context_join(struct report *report) {
    for (size_t i = 0; i < report->processes.count; i++) {
        const struct process *process = report->processes.items[i];
        for (size_t j = 0; j < process->findings.count; j++) {
            struct finding *story = story_at(process, j);
            if (story->check == CHECK_SECOND_CONTEXT && story->contexts.count)
                add_cost(story, story->contexts.items[0], field_number(story->extra, "held_bytes"),
                         "then held");
        }
    }
}
