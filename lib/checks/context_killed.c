#include "lib/checks/failure_checks.h"
#include "lib/findings/findings.h"
#include "lib/findings/print.h"
#include "lib/model/contexts.h"
#include "lib/model/recent_frees.h"
#include "lib/model/resources.h"
#include "lib/model/shadow_stack.h"
#include "lib/model/suspects.h"

#include <inttypes.h>

/* With their names, these must fit one record of the log. */
enum {
    MOST_SUSPECTS = 300,
    MOST_NAME_BYTES = 80 << 10,
    MOST_ARGUMENT_BYTES = 24 << 10,
    MOST_FREES = 8,
    MOST_GRAPH_LAUNCHES = 16
};

struct telling {
    struct finding finding;
    struct model *model;
    size_t argument_bytes;
    const struct launch_record *graph_launches[MOST_GRAPH_LAUNCHES];
    unsigned graph_launch_count;
};

/* The others may come from the hardware, or from outside the process. */
static bool comes_from_work(int result) {
    return result >= RESULT_ILLEGAL_ADDRESS && result <= RESULT_TENSOR_MEMORY_LEAK;
}

static const char *what_happened(int result) {
    switch (result) {
    case RESULT_ILLEGAL_ADDRESS:
    case RESULT_INVALID_ADDRESS_SPACE:
        return "an illegal address";
    case RESULT_ASSERT:
        return "a failed assertion";
    case RESULT_MISALIGNED_ADDRESS:
        return "a misaligned address";
    case RESULT_LAUNCH_TIMEOUT:
        return "a timeout";
    default:
        return "a fault";
    }
}

static const char *help_for(int result) {
    switch (result) {
    case RESULT_ILLEGAL_ADDRESS:
        return "check the faulting launch's indices and sizes, and that its memory is still "
               "allocated";
    case RESULT_ASSERT:
        return "the kernel printed the assertion to stderr; as a rule an index is out of range";
    case RESULT_MISALIGNED_ADDRESS:
        return "check that each pointer is aligned for the type that the kernel reads through it";
    case RESULT_LAUNCH_TIMEOUT:
        return "a GPU that drives a display limits a kernel's time; split the work";
    case RESULT_MPS_CLIENT_TERMINATED:
        return "the MPS server ended this client; see the server's log";
    default:
        return comes_from_work(result)
                   ? "mend the faulting launch; the process cannot use CUDA again until it is "
                     "restarted"
                   : "this may be the hardware's doing: look for an Xid line in the system's log";
    }
}

static const void *arguments_of(const struct suspect *suspect, size_t *size) {
    *size = suspect->in_graph ? suspect->in_graph->argument_size : suspect->record->argument_size;
    return suspect->in_graph ? suspect->in_graph->arguments : suspect->record->arguments;
}

static void add_shape(struct finding *finding, const struct suspect *suspect) {
    unsigned grid[3], block[3];
    for (unsigned i = 0; i < 3; i++) {
        uint64_t both = suspect->in_graph ? suspect->in_graph->dimensions[i]
                                          : RELAXED_LOAD(suspect->record->dimensions[i]);
        grid[i] = (unsigned)(both >> 32);
        block[i] = (unsigned)both;
    }
    if (grid[0])
        finding_event_field(finding, "\"grid\":[%u,%u,%u],\"block\":[%u,%u,%u]", grid[0], grid[1],
                            grid[2], block[0], block[1], block[2]);
    if (!suspect->in_graph && RELAXED_LOAD(suspect->record->varied))
        finding_event_field(finding, "\"varied\":true");
}

static void add_stream(struct telling *telling, const struct stream_progress *stream) {
    uintptr_t handle = RELAXED_LOAD(stream->handle);
    const struct resource *made = resource_find(telling->model, handle);
    if (handle <= LAST_DEFAULT_STREAM)
        finding_event_field(&telling->finding, "\"stream\":\"%s\"",
                            handle == STREAM_LEGACY ? "default stream" : "per-thread stream");
    else if (made && RELAXED_LOAD(stream->key) && made->cupti_id != UNKNOWN)
        finding_event_field(&telling->finding, "\"stream\":%" PRId64, made->cupti_id);
    else
        finding_event_field(&telling->finding, "\"stream\":\"stream 0x%" PRIxPTR "\"", handle);
}

static void add_arguments(struct telling *telling, const struct suspect *suspect) {
    static char hex[2 * MAX_ARGUMENT_BYTES + 1];
    size_t size;
    const unsigned char *bytes = arguments_of(suspect, &size);
    if (!size || (telling->argument_bytes += size) > MOST_ARGUMENT_BYTES)
        return;
    struct text text = text_in(hex, sizeof hex);
    for (size_t i = 0; i < size; i++)
        text_format(&text, "%02x", bytes[i]);
    finding_event_field(&telling->finding, "\"parameters\":\"%s\"", hex);
}

/* The launches of graphs follow the suspects. Returns where this one will be among them. */
static unsigned place_graph_launch(struct telling *telling, const struct launch_record *record) {
    unsigned place = 0;
    while (place < telling->graph_launch_count && telling->graph_launches[place] != record)
        place++;
    if (place == telling->graph_launch_count && place < MOST_GRAPH_LAUNCHES)
        telling->graph_launches[telling->graph_launch_count++] = record;
    return place;
}

static struct context *context_of(struct model *model, const struct suspect *suspect) {
    return context_by_id(model, RELAXED_LOAD(RELAXED_LOAD(suspect->record->stream)->context));
}

static void add_suspect(struct telling *telling, const struct suspect *suspect, const char *role,
                        unsigned suspect_count) {
    struct finding *finding = &telling->finding;
    struct event event = suspect->in_graph ? suspect->in_graph->event : suspect->launched;
    event.label = suspect->launched.label;
    finding_add_event(finding, role, &event, context_of(telling->model, suspect));
    finding_event_field(finding, "\"suspect\":true,\"count\":%" PRIu64, suspect->count);
    finding_name_kernel(finding, suspect_kernel(suspect));
    add_shape(finding, suspect);
    add_stream(telling, RELAXED_LOAD(suspect->record->stream));
    add_arguments(telling, suspect);
    if (suspect->dead_pointer)
        finding_detail(finding,
                       "it was given 0x%" PRIxPTR ", in memory that ended with its context",
                       suspect->dead_pointer);
    if (suspect->for_backward && !suspect->in_graph)
        finding_detail(finding, "PyTorch's autograd thread launched it for this backward pass");
    if (!suspect->in_graph)
        return;
    finding_detail(finding, "%s a graph here",
                   suspect->in_graph->captured ? "captured into" : "added to");
    unsigned place = place_graph_launch(telling, suspect->record);
    if (place < MOST_GRAPH_LAUNCHES)
        finding_event_field(finding, "\"graph_launch\":%u", suspect_count + place);
}

static void add_graph_launches(struct telling *telling, const struct suspects *suspects) {
    for (unsigned i = 0; i < telling->graph_launch_count; i++) {
        const struct suspect *suspect = suspects->list;
        // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): each was taken from this list
        while (suspect->record != telling->graph_launches[i])
            suspect = suspect->next;
        finding_add_event(&telling->finding, "graph launched", &suspect->launched,
                          context_of(telling->model, suspect));
    }
}

static void add_lost_memory(struct telling *telling, uintptr_t pointer) {
    const struct resource *dead = resource_find_dead_memory(telling->model, pointer);
    if (!dead)
        return;
    finding_add_ended(&telling->finding, context_by_id(telling->model, dead->context));
    finding_add_made(&telling->finding, dead);
}

static void add_frees(struct telling *telling, const struct suspects *suspects) {
    const struct recent_free *told[MOST_FREES];
    unsigned count = 0;
    for (const struct suspect *suspect = suspects->list; suspect; suspect = suspect->next) {
        size_t size;
        const char *bytes = arguments_of(suspect, &size);
        for (size_t at = 0; at + sizeof(uintptr_t) <= size; at += sizeof(uintptr_t)) {
            uintptr_t word;
            memcpy(&word, bytes + at, sizeof word);
            const struct recent_free *freed = recent_frees_find(
                launches_of(telling->model), word, RELAXED_LOAD(suspect->record->stamp));
            for (unsigned i = 0; i < count; i++)
                freed = told[i] == freed ? NULL : freed;
            if (!freed || count == MOST_FREES)
                continue;
            told[count++] = freed;
            finding_add_event(&telling->finding, "freed", &freed->event, NULL);
            finding_event_field(&telling->finding, "\"address\":\"0x%" PRIxPTR "\",\"size\":%zu",
                                freed->address, freed->size);
        }
    }
}

static void close_story(struct telling *telling, const struct failure *failure,
                        const struct suspects *suspects, bool certain) {
    struct finding *finding = &telling->finding;
    const char *help = help_for(failure->result), *name = result_name(failure->result);
    const char *what = what_happened(failure->result);
    const struct suspect *first = suspects->list;
    char kernel[FUNCTION_NAME_SIZE];
    if (certain && suspect_kernel(first))
        finding_close(finding, help, "%s in kernel %s killed the context: %s (%d)", what,
                      kernel_short_name(suspect_kernel(first), kernel), name, failure->result);
    else if (certain)
        finding_close(finding, help, "%s in the work of %s killed the context: %s (%d)", what,
                      first->in_graph ? first->in_graph->event.call : first->launched.call, name,
                      failure->result);
    else if (first && comes_from_work(failure->result))
        finding_close(finding, help, "%s killed the context: %s (%d); %u suspect%s", what, name,
                      failure->result, suspects->count, suspects->count == 1 ? "" : "s");
    else
        finding_close(finding,
                      comes_from_work(failure->result) ? "the call shown only noticed the fault"
                                                       : help,
                      "%s killed the context: %s (%d), and ctxsan cannot tell whose it was", what,
                      name, failure->result);
}

static void add_doubts(struct telling *telling, const struct failure *failure,
                       const struct suspects *suspects) {
    struct finding *finding = &telling->finding;
    if (suspects->overflowed) {
        finding_field(finding, "\"overflowed\":true");
        finding_remark(finding, "the history overflowed, so the cause may be an earlier launch");
    }
    if (telling->model->options->faults == FAULTS_OFF)
        finding_remark(finding, "no launches were kept, as CTXSAN_FAULTS is off");
    else if (!suspects->count && comes_from_work(failure->result))
        finding_remark(finding, "every launch that ctxsan saw had finished; under MPS, another "
                                "process's fault can kill this one's context");
    if (failure->core_dump)
        finding_field(finding, "\"core_dump\":%s", finding_quote(failure->core_dump));
    else if (failure->no_dump)
        finding_field(finding, "\"no_dump\":%s", finding_quote(failure->no_dump));
}

void report_killed(struct model *model, struct thread *thread, const struct failure *failure,
                   uint64_t key) {
    struct telling telling = {.model = model};
    struct suspects suspects;
    if (!finding_open(&telling.finding, model, CHECK_CONTEXT_KILLED, SEVERITY_ERROR, key))
        return;
    suspects_gather(model, &suspects);
    suspects_keep_newest(&suspects, MOST_SUSPECTS, MOST_NAME_BYTES);
    bool certain = suspects.count == 1 && !suspects.overflowed && comes_from_work(failure->result);
    for (const struct suspect *suspect = suspects.list; suspect; suspect = suspect->next)
        add_suspect(&telling, suspect, certain ? "cause" : "suspect", suspects.count);
    add_graph_launches(&telling, &suspects);
    bool lost_memory = suspects.list && suspects.list->dead_pointer;
    if (lost_memory)
        add_lost_memory(&telling, suspects.list->dead_pointer);
    add_frees(&telling, &suspects);
    finding_add_event(&telling.finding, "noticed", &failure->event,
                      context_of_slot(model, thread_top(thread)));
    if (!certain && !lost_memory)
        finding_blame(&telling.finding);
    add_doubts(&telling, failure, &suspects);
    close_story(&telling, failure, &suspects, certain);
    suspects_free(&suspects);
}
