#include "lib/track/victims.h"

#include "lib/checks/use_checks.h"
#include "lib/model/contexts.h"
#include "lib/model/resources.h"
#include "lib/model/shadow_stack.h"

enum {
    MAX_VICTIMS = 64
};

struct victim {
    struct victim *next;
    const struct library *library;
    int device;
    unsigned allocations;
    struct resource example; /* a copy, as its address may soon be another's */
};

static void changed(struct model *model) {
    uint64_t libraries = 0;
    const struct victim *victim;
    LL_FOREACH (model->resources.victims, victim)
        libraries |= library_bit(victim->library);
    RELAXED_STORE(model->resources.victim_libraries, libraries);
    model_follow(model, FOLLOWER_resources, libraries ? CALL_RUNS : 0);
}

bool victims_may_include(struct model *model, unsigned library) {
    return RELAXED_LOAD(model->resources.victim_libraries) >> library % 64 & 1;
}

static struct victim *find(const struct model *model, const struct library *library, int device) {
    struct victim *victim;
    LL_FOREACH (model->resources.victims, victim)
        if (victim->library == library && victim->device == device)
            break;
    return victim;
}

static void forget(struct model *model, struct victim *victim) {
    LL_DELETE(model->resources.victims, victim);
    memory_put(victim, sizeof *victim);
    changed(model);
}

/* NVIDIA's libraries keep memory for each context, and make it anew. A handle of theirs that
 * outlives a reset has streams or events, whose use is an error. */
static bool is_anothers(const struct model *model, const struct resource *memory,
                        const struct event *reset) {
    const struct library *maker = model_library(model, &memory->made);
    const struct library *resetter = model_library(model, reset);
    return resource_is_memory(memory) && !memory->global && maker && resetter &&
           maker != resetter && event_origin(model, &memory->made) != ORIGIN_NVIDIA;
}

static void count_loss(struct model *model, const struct resource *memory, int device) {
    const struct library *library = model_library(model, &memory->made);
    struct victim *victim = find(model, library, device), *each;
    if (!victim) {
        unsigned count;
        LL_COUNT(model->resources.victims, each, count);
        if (count == MAX_VICTIMS || !(victim = memory_get(sizeof *victim)))
            return;
        *victim = (struct victim){.library = library, .device = device};
        LL_PREPEND(model->resources.victims, victim);
    }
    if (victim->example.context != memory->context) {
        victim->example = *memory;
        victim->allocations = 0;
    }
    victim->allocations++;
}

void track_reset_victims(struct model *model, const struct lifecycle_call *call,
                         struct context *primary) {
    const struct resource *resource;
    if (model_is_exiting(model, &call->event))
        return;
    DL_FOREACH (primary->resources, resource)
        if (is_anothers(model, resource, &call->event))
            count_loss(model, resource, call->device);
    changed(model);
}

/* Uploading a constant is part of setting up again. */
static bool fills_a_variable(const struct model *model, const struct inputs *inputs) {
    uintptr_t to = inputs_first(inputs, HANDLE_MEMORY);
    return to && resource_find_variable(model, to);
}

void track_victim_worked(struct model *model, struct thread *thread, const struct inputs *inputs,
                         const struct event *event) {
    const struct resource *stream = resource_find(model, inputs->target);
    struct context *context =
        stream ? context_by_id(model, stream->context) : context_of_slot(model, thread_top(thread));
    struct victim *victim = context && context->kind != CONTEXT_CREATED
                                ? find(model, model_library(model, event), context->device)
                                : NULL;
    if (!victim || fills_a_variable(model, inputs))
        return;
    report_work_after_reset(model, event, context, &victim->example, victim->allocations);
    forget(model, victim);
}

/* A library that allocates before it works is taken to be setting itself up again. Not so a Python
 * package, whose allocator still holds the rest, and whose old objects still point there. */
void track_victim_allocated(struct model *model, const struct event *made, int device) {
    struct victim *victim = find(model, model_library(model, made), device);
    if (victim && event_origin(model, &victim->example.made) != ORIGIN_PACKAGE)
        forget(model, victim);
}

void track_lost_memory_used(struct model *model, const struct resource *dead,
                            const struct event *launch) {
    const struct context *ended = context_by_id(model, dead->context);
    if (!ended || strcmp(context_how_ended(ended), "reset") != 0 ||
        !is_anothers(model, dead, &ended->ended))
        return;
    report_work_after_reset(model, launch, NULL, dead, 0);
    struct victim *victim = find(model, model_library(model, &dead->made), ended->device);
    if (victim)
        forget(model, victim);
}
