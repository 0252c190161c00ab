#include "lib/track/choices.h"

#include "lib/model/shadow_stack.h"

enum {
    MAX_OF_HANDLE = 24
};

bool choices_are_kept(const struct model *model) {
    return model->device_count > 1 && !model->devices[0].worked;
}

static bool is_alike(const struct choice *one, const struct choice *other) {
    return one->event.stack == other->event.stack && one->on_main == other->on_main &&
           one->was_empty == other->was_empty && one->by_default == other->by_default;
}

void choices_add(struct model *model, struct thread *thread, uintptr_t handle, enum op op,
                 const struct event *event) {
    struct thread_contexts *own = &thread->contexts;
    struct choice choice = {.handle = handle,
                            .event = *event,
                            .serial = own->serial,
                            .on_main = own->is_main,
                            .was_empty = !thread_depth(thread),
                            .by_default = own->retained_default && op == OP_SET,
                            .pushed = op == OP_PUSH};
    own->found_none = own->retained_default = false;
    if (!choices_are_kept(model))
        return;
    struct device_choices *choices = model->contexts.choices;
    if (!choices && !(choices = model->contexts.choices = memory_get(sizeof *choices)))
        return;
    unsigned of_handle = 0;
    for (struct choice *each = choices->items; each < choices->items + choices->count; each++) {
        if (each->handle != handle)
            continue;
        if (is_alike(each, &choice))
            return;
        if (++of_handle == MAX_OF_HANDLE) {
            each->one_of_many = true;
            return;
        }
    }
    if (choices->count < MAX_CHOICES)
        choices->items[choices->count++] = choice;
    else
        choices->overflowed = true;
}
