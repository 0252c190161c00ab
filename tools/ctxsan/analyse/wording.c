/* What the shim cannot know without symbols: the user's own terms for a finding, and whether a note
 * concerns the user at all. */
#include "lib/common/results.h"
#include "tools/ctxsan/analyse/findings.h"
#include "tools/ctxsan/report/describe.h"

#include <ctype.h>
#include <string.h>

static bool only_nvidia_held(struct report *report, const struct finding *reset) {
    for (size_t i = 0; i < reset->events.count; i++)
        if (i != reset->cause &&
            event_stack(report, &reset->events.items[i].event)->caller_origin != ORIGIN_NVIDIA)
            return false;
    return reset->events.count > 1;
}

bool note_is_routine(struct report *report, const struct finding *story) {
    if (story->severity != SEVERITY_NOTE || story->newer_check)
        return false;
    const struct stack *cause = finding_cause(report, story);
    if (story->routine || cause->foreign_clean_up)
        return true;
    /* A framework learns what the GPU can do by trying it. */
    if (story->check == CHECK_UNEXPLAINED_FAILURE && cause->caller_origin == ORIGIN_PACKAGE &&
        (story->result == RESULT_NOT_PERMITTED || story->result == RESULT_NOT_SUPPORTED))
        return true;
    switch (story->check) {
    case CHECK_DESTROY_WHILE_CURRENT: /* a plain create and destroy */
        return true;
    case CHECK_PRIMARY_LEAK: /* one reference, kept for the life of the process */
        return story->count == 1;
    case CHECK_UNBALANCED_PUSH:
    case CHECK_MISMATCHED_POP:
    case CHECK_AFTER_SHUTDOWN:
    case CHECK_USE_AFTER_FORK: /* a child's probe or clean-up */
        return cause->caller_origin != ORIGIN_USER;
    case CHECK_RESET_IN_USE: /* cuBLAS keeps its kernels and its reference after its last handle */
        return only_nvidia_held(report, story);
    case CHECK_OUT_OF_MEMORY:
        return false;
    default: /* what NVIDIA's libraries try, expect and clean up for themselves */
        return cause->site && cause->caller_origin >= ORIGIN_NVIDIA;
    }
}

void notes_mark_said_already(struct report *report) {
    struct map said = {0};
    for (size_t i = 0; i < report->findings.count; i++) {
        struct finding *finding = report->findings.items[i];
        const struct stack *cause = finding_cause(report, finding);
        const uint64_t key[] = {finding->check, (uintptr_t)finding->newer_check, cause->place_hash};
        void **graver = map_slot(&said, key, sizeof key);
        if (finding->severity > SEVERITY_NOTE)
            *graver = cause->site ? finding : NULL;
        else if (*graver && !finding->explains_ending)
            finding->routine = true;
    }
}

static const char *find_word(const char *text, const char *word) {
    for (const char *at = text; *word && (at = strstr(at, word)); at++) {
        char after = at[strlen(word)];
        if ((at == text || at[-1] == ' ') && !isalnum((unsigned char)after) && after != '_')
            return at;
    }
    return NULL;
}

static const char *replace_word(const char *text, const char *word, const char *replacement) {
    const char *at = find_word(text, word);
    return at ? pool_format("%.*s%s%s", (int)(at - text), text, replacement, at + strlen(word))
              : text;
}

/* Where events of one driver call came by different ways, the message could mean any of them. */
static bool names_one_call(struct report *report, const struct finding *finding, size_t index) {
    const struct event *event = &finding->events.items[index].event;
    const char *own = event_stack(report, event)->api_call;
    for (size_t i = 0; index && i < finding->events.count; i++) {
        const struct event *other = &finding->events.items[i].event;
        const char *others = event_stack(report, other)->api_call;
        if (other->call == event->call && (!others || strcmp(others, own) != 0))
            return false;
    }
    return true;
}

void finding_reword(struct report *report, struct finding *finding) {
    const char *message = finding->message;
    for (size_t i = 0; i < finding->events.count; i++) {
        struct finding_event *told = &finding->events.items[i];
        const struct event *event = &told->event;
        told->detail = readable_text(told->detail);
        if (event->call && event_stack(report, event)->api_call &&
            find_word(message, event->call) && !strstr(message, pool_format("(%s)", event->call)) &&
            names_one_call(report, finding, i))
            message = replace_word(message, event->call, describe_call(report, event));
    }
    if (finding->result && !strstr(message, pool_format("%d)", finding->result)))
        message =
            replace_word(message, finding->error, describe_error(finding->error, finding->result));
    finding->message = readable_text(message);
    for (size_t i = 0; i < finding->remarks.count; i++)
        finding->remarks.items[i] = readable_text(finding->remarks.items[i]);
}
