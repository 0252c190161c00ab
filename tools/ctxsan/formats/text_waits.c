/* What each thread waits for, as text. */
#include "tools/ctxsan/formats/status.h"
#include "tools/ctxsan/formats/text.h"
#include "tools/ctxsan/report/describe.h"
#include "tools/ctxsan/symbols/names.h"

#include <inttypes.h>
#include <string.h>
#include <time.h>

enum {
    MAX_GROUPS = 8,
    MAX_THREADS = 8,
    MAX_LAUNCHES = 4,
    MAX_NAMED_THREADS = 3
};

static const char *describe_current(const struct process *process,
                                    const struct thread_state *state) {
    const struct context *context = current_context(process, state);
    if (!context)
        return state->context == UNKNOWN ? "no context"
                                         : pool_format("context #%" PRId64, state->context);
    return pool_format("context #%" PRId64 "%s%s", context->id,
                       context->device->ordinal == UNKNOWN
                           ? ""
                           : pool_format(" on GPU %d", context->device->ordinal),
                       context->end ? ", which has ended" : "");
}

static void print_launch(const struct printer *out, struct report *report,
                         const struct thread_state *state, const struct awaited_launch *launch) {
    const char *line = describe_users_line(report, &launch->event);
    print(out, STYLE_BOLD, "      %s",
          launch->kernel ? short_name(launch->kernel, NAME_WIDTH)
                         : describe_call(report, &launch->event));
    print(out, STYLE_PLAIN, "%s%s",
          launch->count > 1 ? pool_format(", %" PRId64 " times", launch->count) : "",
          line ? ", from " : "");
    print(out, STYLE_PLACE, "%s", line ? line : "");
    print_line(out, STYLE_PLAIN, "%s",
               launch->tid == state->thread.tid || launch->tid <= 0
                   ? ""
                   : pool_format(" on thread %" PRId64, launch->tid));
}

/* A collective is what most often never ends, however much was queued behind it. */
static bool is_collective(const struct awaited_launch *launch) {
    return launch->kernel && !strncmp(launch->kernel, "nccl", strlen("nccl"));
}

static void print_awaited(const struct printer *out, struct report *report,
                          const struct thread_state *state) {
    size_t count = state->awaited.count, shown = 0;
    if (!count)
        return;
    print_line(out, STYLE_PLAIN, "    %s",
               count == 1 ? "not yet known to have finished:"
                          : "not yet known to have finished, newest first:");
    for (size_t i = 0; i < count; i++) {
        const struct awaited_launch *launch = &state->awaited.items[i];
        bool same_stream = i && launch->stream == launch[-1].stream;
        if (i >= MAX_LAUNCHES && same_stream && !is_collective(launch) &&
            !report->request->full_stacks)
            continue;
        print_launch(out, report, state, launch);
        shown++;
    }
    if (shown < count || state->awaits_more)
        print_line(out, STYLE_DIM, "      and %s more",
                   state->awaits_more ? pool_format("at least %zu", count - shown + 1)
                                      : pool_format("%zu", count - shown));
}

static void print_wait(const struct printer *out, struct report *report,
                       const struct process *process, const struct thread_state *state) {
    const struct stack *stack = event_stack(report, &state->wait);
    print(out, STYLE_PLAIN, "    %s, with %s, %s in ", describe_thread(&state->thread),
          describe_current(process, state), process_has_ended(process) ? "was" : "is");
    print(out, STYLE_BOLD, "%s %s", describe_call(report, &state->wait),
          describe_waited(process, state));
    print_line(out, STYLE_DIM, "%s", state->wait.reused ? " (" REUSED_PHRASE ")" : "");
    if (stack->entries.count)
        text_stack(out, report, process, stack, STACK_INDENT);
    if (state->launching && state->waited != UNKNOWN && !process->memory->stopped)
        print_line(out, STYLE_PLAIN,
                   "    such a call waits when the GPU is far behind, or while a kernel is loaded");
    print_awaited(out, report, state);
}

/* Those with one context share a line. */
static void print_idle(const struct printer *out, const struct process *process) {
    struct idle {
        const char *current, *names;
        size_t count;
    };
    ARRAY(struct idle) lines = {0};
    for (size_t i = 0; i < process->memory->threads.count; i++) {
        const struct thread_state *state = process->memory->threads.items[i];
        if (state->wait.call || state->torn)
            continue;
        const char *current = intern(describe_current(process, state));
        size_t at = 0;
        while (at < lines.count && lines.items[at].current != current)
            at++;
        if (at == MAX_THREADS)
            continue;
        if (at == lines.count)
            ARRAY_ADD(lines, (struct idle){current, "", 0});
        struct idle *line = &lines.items[at];
        if (line->count++ < MAX_NAMED_THREADS)
            line->names = pool_format("%s%s%s", line->names, *line->names ? ", " : "",
                                      describe_thread(&state->thread));
    }
    for (size_t i = 0; i < lines.count; i++) {
        const struct idle *line = &lines.items[i];
        print_line(out, STYLE_PLAIN, "    %s%s, with %s, %s in no blocking CUDA call", line->names,
                   line->count > MAX_NAMED_THREADS
                       ? pool_format(" and %zu more", line->count - MAX_NAMED_THREADS)
                       : "",
                   line->current,
                   process_has_ended(process) ? line->count == 1 ? "was" : "were"
                   : line->count == 1         ? "is"
                                              : "are");
    }
}

static int by_age(const void *left, const void *right) {
    const struct thread_state *a = *(struct thread_state *const *)left;
    const struct thread_state *b = *(struct thread_state *const *)right;
    return COMPARE((uint64_t)a->wait.time, (uint64_t)b->wait.time);
}

static void print_threads(const struct printer *out, struct report *report,
                          const struct process *process) {
    ARRAY(const struct thread_state *) waiting = {0};
    for (size_t i = 0; i < process->memory->threads.count; i++) {
        const struct thread_state *state = process->memory->threads.items[i];
        if (state->wait.call)
            ARRAY_ADD(waiting, state);
        else if (state->torn)
            print_line(out, STYLE_PLAIN,
                       "    %s was caught entering a call, so what it waits for cannot be told",
                       describe_thread(&state->thread));
    }
    ARRAY_SORT(waiting, by_age);
    for (size_t i = 0; i < waiting.count && i < MAX_THREADS; i++)
        print_wait(out, report, process, waiting.items[i]);
    if (waiting.count > MAX_THREADS)
        print_line(out, STYLE_DIM, "    and %zu more threads wait; --format json lists them all",
                   waiting.count - MAX_THREADS);
    print_idle(out, process);
}

static void print_ages(const struct printer *out, const struct process_list *processes) {
    struct process_list copied = {0};
    int64_t oldest = INT64_MAX;
    for (size_t i = 0; i < processes->count; i++) {
        const struct memory_records *memory = processes->items[i]->memory;
        if (memory && memory->sight == SIGHT_COPY) {
            process_list_add(&copied, processes->items[i]);
            oldest = memory->seen_at < oldest ? memory->seen_at : oldest;
        }
    }
    if (copied.count)
        print_line(out, STYLE_WARNING,
                   "    %s: as seen from %s own host at %s, and perhaps changed since",
                   describe_processes(&copied), copied.count == 1 ? "its" : "their",
                   describe_date(oldest));
}

static void print_group(const struct printer *out, struct report *report,
                        const struct process_group *group, bool odd) {
    const struct process *process = group->processes.items[0];
    const struct memory_records *memory = process->memory;
    bool alone = group->processes.count == 1;
    print(out, STYLE_BOLD, "  %s",
          alone ? describe_process(process) : describe_processes(&group->processes));
    print(out, STYLE_WARNING, "%s", odd ? ", unlike the rest" : "");
    if (process_has_ended(process))
        print(out, STYLE_PLAIN, ": %s",
              process->ending == ENDING_EXITED || process->ending == ENDING_KILLED
                  ? describe_ending(process)
                  : "ended without running its exit handlers, as when killed");
    else if (memory && memory->stopped)
        print(out, STYLE_WARNING, ": stopped, by a signal or a debugger");
    bool detailed = memory && memory->threads.count;
    print_line(out, STYLE_PLAIN, "%s",
               alone || !detailed ? "" : pool_format("; shown for %s", describe_process(process)));
    print_ages(out, &group->processes);
    if (memory && memory->sight == SIGHT_REMOTE)
        print_line(
            out, STYLE_WARNING,
            "    read from another host, so it may be out of date; run `ctxsan status` there");
    if (memory && memory->why_unseen)
        print_line(out, STYLE_PLAIN, "    unknown: %s", memory->why_unseen);
    if (detailed)
        print_threads(out, report, process);
    print_newline(out);
}

void text_waits(const struct printer *out, struct report *report, struct process_groups groups) {
    if (!groups.count)
        return;
    size_t total = 0, largest = groups.items[groups.count - 1].processes.count;
    for (size_t i = 0; i < groups.count; i++)
        total += groups.items[i].processes.count;
    bool majority = 2 * largest > total;
    print_line(out, STYLE_BOLD, "Waiting");
    for (size_t i = 0; i < groups.count; i++) {
        const struct memory_records *memory = groups.items[i].processes.items[0]->memory;
        bool last = i == groups.count - 1, seen = !memory || !memory->why_unseen;
        if (i < MAX_GROUPS - 1 || last) {
            print_group(out, report, &groups.items[i], majority && !last && seen);
        } else if (i == MAX_GROUPS - 1) {
            print_line(out, STYLE_DIM, "  and %zu more states; --rank shows one process",
                       groups.count - MAX_GROUPS);
            print_newline(out);
        }
    }
}
