#include "lib/model/primary_refs.h"

/* The list has the newest first. A program may retain and release for every request, which must not
 * fill the log, or on each of very many threads, which must not grow the list or a search. */
enum {
    BUSY_SITE = 64, /* after so many retains, a lone reference is logged only if it lasts */
    SEARCHED = 256,
    MAX_RECORDS = 1024
};

const struct library *primary_refs_holder(const struct model *model, const struct event *event) {
    const struct stack *stack = model_stack(model, event);
    return stack ? stack->holder : NULL;
}

static void log_reference(struct model *model, const char *type, int ordinal,
                          const struct event *event, uint32_t reference, bool refused) {
    const struct context *primary = model->devices[ordinal].primary;
    struct log *log = &model->log;
    log_begin_event(log, type, event);
    log_number(log, "device", ordinal);
    log_number_or_null(log, "context", primary ? primary->id : 0, primary);
    log_string(log, "holder", library_name(primary_refs_holder(model, event)));
    log_number_or_null(log, "reference", reference, reference);
    if (refused)
        log_flag(log, "refused", true);
    log_end(log);
}

static void log_taken(struct model *model, int ordinal, struct reference *reference) {
    for (; reference->logged_count < reference->count; reference->logged_count++)
        log_reference(model, "retain", ordinal, &reference->taken, reference->id, false);
}

static void remove_record(struct device *device, struct reference *reference) {
    DL_DELETE(device->references, reference);
    device->reference_records--;
    memory_put(reference, sizeof *reference);
}

/* Moves a reference to its holder's settled record; those lie at the end of the list. */
static void mark_one(struct device *device, struct reference *reference) {
    struct reference *other = device->references->prev;
    for (; other->before_reset && other != reference; other = other->prev) {
        if (other->holder == reference->holder) {
            other->count += reference->count;
            reference->count = 0;
            break;
        }
    }
    if (!reference->count) {
        remove_record(device, reference);
        return;
    }
    reference->before_reset = true;
    DL_DELETE(device->references, reference);
    DL_APPEND(device->references, reference);
}

void primary_refs_mark_before_reset(struct device *device) {
    while (device->references && !device->references->before_reset)
        mark_one(device, device->references);
}

/* Of the oldest records, the one that holds least goes. A later release cannot name it, so the log
 * shows its references as kept: with none that costs nothing, and with one a note. */
static void make_room(struct device *device) {
    struct reference *least = NULL, *each = device->references->prev;
    for (unsigned i = 0; i < SEARCHED && (!least || least->count); i++, each = each->prev)
        if (!each->before_reset && (!least || each->count < least->count))
            least = each;
    if (least)
        mark_one(device, least);
}

static struct reference *record_for(struct model *model, struct device *device,
                                    const struct event *event) {
    struct reference *reference = device->references;
    for (unsigned i = 0; reference && !reference->before_reset && i < SEARCHED;
         i++, reference = reference->next) {
        if (reference->taken.stack == event->stack && reference->taken.who.tid == event->who.tid) {
            /* A release gives back the newest. */
            DL_DELETE(device->references, reference);
            DL_PREPEND(device->references, reference);
            return reference;
        }
    }
    if (device->references && device->reference_records >= MAX_RECORDS)
        make_room(device);
    if (!(reference = memory_get(sizeof *reference)))
        return NULL;
    reference->id = ++model->contexts.last_reference_id;
    reference->holder = primary_refs_holder(model, event);
    DL_PREPEND(device->references, reference);
    device->reference_records++;
    return reference;
}

void primary_refs_take(struct model *model, int ordinal, const struct event *event) {
    struct reference *reference = record_for(model, &model->devices[ordinal], event);
    if (!reference) {
        model_out_of_memory(model);
        return;
    }
    reference->taken = *event;
    reference->count++;
    if (++reference->times_taken <= BUSY_SITE || reference->count > 1)
        log_taken(model, ordinal, reference);
}

struct reference *primary_refs_find_own(const struct model *model, const struct device *device,
                                        const struct event *event) {
    const struct library *holder = primary_refs_holder(model, event);
    struct reference *reference, *first = NULL;
    DL_FOREACH (device->references, reference) {
        if (reference->holder != holder || !reference->count)
            continue;
        if (!reference->before_reset && reference->taken.who.tid == event->who.tid)
            return reference;
        first = first ? first : reference;
    }
    return first;
}

struct reference *primary_refs_find_other(const struct device *device,
                                          const struct library *holder) {
    struct reference *reference;
    DL_FOREACH (device->references, reference)
        if (reference->holder != holder && reference->count)
            return reference;
    return NULL;
}

void primary_refs_give_back(struct model *model, int ordinal, struct reference *reference,
                            const struct event *event, bool refused) {
    uint32_t id = 0;
    if (reference) {
        reference->count--;
        if (!reference->before_reset && reference->logged_count <= reference->count)
            return; /* its retain was held back too */
        reference->logged_count = reference->count;
        id = reference->before_reset ? 0 : reference->id;
    }
    log_reference(model, "release", ordinal, event, id, refused);
}

void primary_refs_flush(struct model *model, int ordinal) {
    struct reference *reference;
    DL_FOREACH (model->devices[ordinal].references, reference)
        if (!reference->before_reset)
            log_taken(model, ordinal, reference);
}
