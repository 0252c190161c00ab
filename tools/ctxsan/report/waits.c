#include "tools/ctxsan/report/waits.h"

#include "tools/ctxsan/report/describe.h"

#include <inttypes.h>

enum {
    LONG_WAIT = 100 * 1000 * 1000
};

bool wait_is_long(const struct thread_state *state) {
    return state->wait.call &&
           (state->waited == UNKNOWN ? !state->launching : state->waited >= LONG_WAIT);
}

const struct thread_state *longest_wait(const struct process *process) {
    const struct thread_state *longest = NULL;
    for (size_t i = 0; process->memory && i < process->memory->threads.count; i++) {
        const struct thread_state *state = process->memory->threads.items[i];
        if (wait_is_long(state) &&
            (!longest || (uint64_t)state->wait.time < (uint64_t)longest->wait.time))
            longest = state;
    }
    return longest;
}

bool process_has_ended(const struct process *process) {
    return process->ending != ENDING_RUNNING ||
           (process->memory && process->memory->sight == SIGHT_FINAL);
}

const struct context *current_context(const struct process *process,
                                      const struct thread_state *state) {
    const struct context *context = id_table_find(&process->contexts, state->context);
    if (!context || !context->end || context->kind != CONTEXT_PRIMARY)
        return context;
    for (size_t i = process->contexts.count; i--;) {
        const struct context *newer = context_at(process, i);
        if (newer->kind == CONTEXT_PRIMARY && newer->device == context->device)
            return newer;
    }
    return context;
}

/* The sum ignores the order of the threads. */
static uint64_t key_of(struct report *report, const struct process *process) {
    const struct memory_records *memory = process->memory;
    uint64_t key = hash_text(HASH_START, describe_ending(process)), waits = 0;
    if (!memory)
        return key;
    for (size_t i = 0; i < memory->threads.count; i++) {
        const struct thread_state *state = memory->threads.items[i];
        if (!wait_is_long(state))
            continue;
        const struct awaited_launch *newest = state->awaited.count ? state->awaited.items : NULL;
        uint64_t wait = hash_number(hash_text(HASH_START, state->wait.call),
                                    event_stack(report, &state->wait)->place_hash);
        waits += !newest ? wait
                         : hash_number(hash_text(wait, newest->kernel),
                                       event_stack(report, &newest->event)->user_hash);
    }
    /* A copy is as good as the file, if its age is shown. */
    enum sight sight = memory->sight == SIGHT_COPY ? SIGHT_LIVE : memory->sight;
    if (sight == SIGHT_LIVE)
        key = HASH_START;
    key = hash_text(key, sight == SIGHT_NONE && memory->why_unseen ? process->host : NULL);
    return hash_number(hash_number(key, sight << 1 | memory->stopped), waits);
}

static bool is_at_work(const struct process *process) {
    return process->contexts.count && !process_has_ended(process);
}

static bool matters(const struct process *process, struct map *working_ranks) {
    if (is_at_work(process) || longest_wait(process))
        return true;
    if (process->rank != UNKNOWN)
        return !*map_slot(working_ranks, &process->rank, sizeof process->rank) &&
               (process->contexts.count || !process->forked);
    return process->contexts.count && process_ended_badly(process);
}

static int by_oddness(const void *left, const void *right) {
    const struct process_group *a = left, *b = right;
    if (a->processes.count != b->processes.count)
        return COMPARE(a->processes.count, b->processes.count);
    const struct process *first = a->processes.items[0], *second = b->processes.items[0];
    int waits = COMPARE(!!longest_wait(first), !!longest_wait(second));
    return waits ? waits : COMPARE(first->index, second->index);
}

static void add(struct report *report, struct process_groups *groups, struct map *numbers,
                const struct process *process) {
    uint64_t key = key_of(report, process);
    void **number = map_slot(numbers, &key, sizeof key);
    if (!*number) {
        ARRAY_ADD(*groups, (struct process_group){.key = key});
        *number = (void *)(uintptr_t)groups->count;
    }
    process_list_add(&groups->items[(uintptr_t)*number - 1].processes, process);
}

struct process_groups wait_groups(struct report *report) {
    struct map working_ranks = {0}, numbers = {0};
    struct process_groups groups = {0};
    for (size_t i = 0; i < report->processes.count; i++) {
        struct process *process = report->processes.items[i];
        if (is_at_work(process) || longest_wait(process))
            *map_slot(&working_ranks, &process->rank, sizeof process->rank) = process;
    }
    for (size_t i = 0; i < report->processes.count; i++)
        if (matters(report->processes.items[i], &working_ranks))
            add(report, &groups, &numbers, report->processes.items[i]);
    bool only_helpers = !groups.count;
    for (size_t i = 0; only_helpers && i < report->processes.count; i++)
        if (!process_has_ended(report->processes.items[i]))
            add(report, &groups, &numbers, report->processes.items[i]);
    ARRAY_SORT(groups, by_oddness);
    return groups;
}

static const char *describe_span(int64_t nanoseconds) {
    int64_t seconds = nanoseconds / 1000000000;
    if (seconds >= 3600)
        return pool_format("%" PRId64 " h %" PRId64 " min", seconds / 3600, seconds / 60 % 60);
    if (seconds >= 60)
        return pool_format("%" PRId64 " min %" PRId64 " s", seconds / 60, seconds % 60);
    return nanoseconds < LONG_WAIT ? "under 0.1 s"
                                   : pool_format("%.1f s", (double)nanoseconds / 1e9);
}

const char *describe_waited(const struct process *process, const struct thread_state *state) {
    if (state->waited != UNKNOWN)
        return pool_format("for %s%s", state->launching ? "at least " : "",
                           describe_span(state->waited));
    return state->wait.time == UNKNOWN || state->wait.time > INT64_MAX - process->start
               ? "for an unknown time"
               : pool_format("since %s", describe_date(process->start + state->wait.time));
}

const char *describe_users_line(struct report *report, const struct event *event) {
    const struct frame *frame = event_stack(report, event)->user_frame;
    return !frame ? NULL
                  : pool_format("%s (%s)%s", describe_place(report, frame),
                                describe_function(frame), event->reused ? ", " REUSED_PHRASE : "");
}
