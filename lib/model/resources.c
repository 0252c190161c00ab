#include "lib/model/resources.h"

#include "lib/model/contexts.h"

struct resource *resource_find(const struct model *model, uintptr_t handle) {
    struct resource *resource;
    HASH_FIND(hh, model->resources.by_handle, &handle, sizeof handle, resource);
    return handle ? resource : NULL;
}

/* The dead are kept under no context, since a use does not say whose they were. */
static uint64_t number_key(enum handle_kind kind, uint32_t context, uintptr_t number) {
    return hash_mix(hash_handle((uint64_t)kind << 32 | context), number);
}

static struct resource *find_number(const struct model *model, enum handle_kind kind,
                                    uint32_t context, uintptr_t number) {
    uint64_t key = number_key(kind, context, number);
    struct resource *resource;
    HASH_FIND(hh, model->resources.by_number, &key, sizeof key, resource);
    return resource;
}

struct resource *resource_of_input(const struct model *model, const struct stack_slot *current,
                                   const struct input *input) {
    if (!handle_is_numbered(input->kind)) {
        struct resource *resource = resource_find(model, input->handle);
        return resource && resource->kind == input->kind ? resource : NULL;
    }
    const struct context *owner = context_resource_owner(model, context_of_slot(model, current));
    struct resource *live =
        owner ? find_number(model, input->kind, owner->id, input->handle) : NULL;
    return live ? live : find_number(model, input->kind, 0, input->handle);
}

struct resource *resource_find_variable(const struct model *model, uintptr_t pointer) {
    struct resource *memory = addresses_find(model, pointer, pointer + 1);
    return memory && memory->global && !memory->dead ? memory : NULL;
}

struct resource *resource_find_dead_memory(const struct model *model, uintptr_t pointer) {
    struct resource *memory = addresses_find(model, pointer, pointer + 1);
    return memory && memory->dead ? memory : NULL;
}

struct resource *resource_parent(const struct model *model, const struct resource *resource) {
    struct context *context = context_by_id(model, resource->context);
    if (resource->dead || !resource->list || (context && resource->list == &context->resources))
        return NULL;
    return (struct resource *)((char *)resource->list - offsetof(struct resource, children));
}

enum origin event_origin(const struct model *model, const struct event *event) {
    const struct stack *stack = model_stack(model, event);
    for (unsigned i = 0; stack && i < stack->count; i++)
        if (stack->frames[i]->module && origin_is_caller(stack->frames[i]->module->origin))
            return stack->frames[i]->module->origin;
    return ORIGIN_SYSTEM;
}

static void move(struct resource *resource, struct resource **list) {
    if (resource->list)
        DL_DELETE(*resource->list, resource);
    resource->list = list;
    if (list)
        DL_APPEND(*list, resource);
}

static void set_library(struct resource *resource, struct resource *library) {
    if (resource->library)
        DL_DELETE2(resource->library->parts, resource, prev_part, next_part);
    resource->library = library;
    if (library)
        DL_APPEND2(library->parts, resource, prev_part, next_part);
}

static bool has_addresses(const struct resource *resource) {
    return resource_is_memory(resource) && resource->end;
}

static void count_dead(struct model *model, const struct resource *resource, int change) {
    struct resource_table *table = &model->resources;
    if (!resource->dead)
        return;
    if (handle_is_numbered(resource->kind)) {
        /* Not in `maybe_dead`, where 1 and 2 would slow all work on the default streams. */
        RELAXED_STORE(table->dead_numbers, RELAXED_LOAD(table->dead_numbers) + (unsigned)change);
    } else {
        model_count_dead(model, resource->handle, change);
        table->dead_count += (unsigned)change;
    }
}

/* Into the tables that find it, where its place must be free. False without memory. */
static bool enlist(struct model *model, struct resource *resource) {
    struct resource_table *table = &model->resources;
    bool by_address_only = resource->dead && has_addresses(resource);
    if (handle_is_numbered(resource->kind)) {
        resource->key =
            number_key(resource->kind, resource->dead ? 0 : resource->context, resource->handle);
        HASH_ADD(hh, table->by_number, key, sizeof resource->key, resource);
    } else if (!by_address_only) {
        HASH_ADD(hh, table->by_handle, handle, sizeof resource->handle, resource);
    }
    if (HASH_HOLDS(hh, resource))
        count_dead(model, resource, +1);
    else if (!by_address_only)
        return false;
    if (has_addresses(resource))
        addresses_add(model, resource);
    return true;
}

static void unlist(struct model *model, struct resource *resource) {
    struct resource_table *table = &model->resources;
    if (has_addresses(resource))
        addresses_remove(model, resource);
    if (!HASH_HOLDS(hh, resource))
        return;
    count_dead(model, resource, -1);
    // NOLINTBEGIN(clang-analyzer-core.NullDereference): it cannot see that uthash holds it
    if (handle_is_numbered(resource->kind))
        HASH_DELETE(hh, table->by_number, resource);
    else
        HASH_DELETE(hh, table->by_handle, resource);
    // NOLINTEND(clang-analyzer-core.NullDereference)
    HASH_FORGET(hh, resource);
}

static void discard(struct resource *resource) {
    move(resource, NULL);
    set_library(resource, NULL);
    while (resource->parts)
        set_library(resource->parts, NULL);
    memory_put(resource, sizeof *resource);
}

static void remove_leaf(struct model *model, struct resource *resource) {
    unlist(model, resource);
    discard(resource);
}

void resource_forget(struct model *model, struct resource *resource) {
    if (!resource)
        return;
    /* Threads remember which functions they have met. */
    if (resource->children || (resource->kind == HANDLE_FUNCTION && !resource->dead))
        model_advance(model);
    while (resource->children)
        remove_leaf(model, resource->children);
    remove_leaf(model, resource);
}

/* A dead allocation keeps the larger part that is left of it. */
static void take_addresses(struct model *model, uintptr_t start, uintptr_t end) {
    for (struct resource *old; (old = addresses_find(model, start, end));) {
        size_t below = start > old->start ? start - old->start : 0;
        size_t above = old->end > end ? old->end - end : 0;
        if (!old->dead || (!below && !above)) {
            resource_forget(model, old);
            continue;
        }
        addresses_remove(model, old);
        if (below > above)
            old->end = start;
        else
            old->start = end;
        addresses_add(model, old);
    }
}

void resource_set_size(struct model *model, struct resource *resource, size_t size) {
    uintptr_t end = resource->handle + (size ? size : 1);
    resource->size = size;
    if (!resource_is_memory(resource) || end < resource->handle)
        return;
    take_addresses(model, resource->handle, end);
    resource->start = resource->handle;
    resource->end = end;
    addresses_add(model, resource);
}

static struct resource *live_input(const struct model *model, const struct inputs *inputs,
                                   enum handle_kind kind) {
    uintptr_t handle = inputs_first(inputs, kind);
    struct resource *resource = handle ? resource_find(model, handle) : NULL;
    return resource && !resource->dead && resource->kind == kind ? resource : NULL;
}

static enum handle_kind parent_kind(enum handle_kind kind) {
    switch (kind) {
    case HANDLE_NODE:
        return HANDLE_GRAPH;
    case HANDLE_KERNEL:
        return HANDLE_LIBRARY;
    case HANDLE_ARRAY:
        return HANDLE_MIPMAP;
    default:
        return HANDLE_MODULE;
    }
}

/* The context that something made by this call belongs to, or NULL. */
static struct context *resource_owner(struct model *model, const struct stack_slot *current,
                                      enum handle_kind kind, const struct inputs *inputs) {
    if (kind == HANDLE_LIBRARY || kind == HANDLE_KERNEL)
        return NULL;
    if (kind == HANDLE_STREAM && inputs->target)
        return context_by_green_handle(model, inputs->target);
    struct resource *source = live_input(model, inputs, parent_kind(kind));
    /* Nothing is known of what comes from a parent that we did not see made. */
    if (!source && inputs_first(inputs, parent_kind(kind)))
        return NULL;
    if (kind == HANDLE_GRAPH || kind == HANDLE_EXEC)
        source = live_input(model, inputs, inputs->target ? HANDLE_STREAM : HANDLE_GRAPH);
    if (kind == HANDLE_NODE && !(source && source->context))
        source = live_input(model, inputs, HANDLE_FUNCTION);
    struct context *context = source ? context_by_id(model, source->context) : NULL;
    /* An empty graph is nobody's. */
    bool captured = inputs->streamed && !inputs->target;
    if (!context && kind == HANDLE_GRAPH && !captured)
        return NULL;
    context = context ? context : context_of_slot(model, current);
    return kind == HANDLE_STREAM ? context : context_resource_owner(model, context);
}

bool resource_is_known(struct model *model, const struct stack_slot *current, enum handle_kind kind,
                       uintptr_t handle, const struct inputs *inputs) {
    const struct resource *resource = resource_find(model, handle);
    if (!resource || resource->dead || resource->unseen || resource->kind != kind)
        return false;
    if (kind == HANDLE_NODE)
        return resource_parent(model, resource) == live_input(model, inputs, HANDLE_GRAPH);
    const struct context *owner = resource_owner(model, current, kind, inputs);
    return resource->context == (owner ? owner->id : 0);
}

/* A function has its kernel's name and library. */
static void inherit(struct model *model, struct resource *resource, const struct inputs *inputs) {
    if (!inputs_first(inputs, HANDLE_KERNEL) && !inputs_first(inputs, HANDLE_LIBRARY))
        return;
    const struct resource *kernel = live_input(model, inputs, HANDLE_KERNEL);
    struct resource *library =
        kernel ? resource_parent(model, kernel) : live_input(model, inputs, HANDLE_LIBRARY);
    resource->name = kernel ? kernel->name : 0;
    set_library(resource, library ? library : &model->resources.anchor);
}

/* The new module's functions may take the addresses of dead ones, with no call to show it. */
static void note_module_maker(struct model *model, struct context *context,
                              const struct library *maker) {
    struct resource *dead, *next;
    DL_FOREACH_SAFE2 (model->resources.dead_unseen.parts, dead, next, next_part)
        if (!maker || model_library(model, &dead->made) == maker)
            remove_leaf(model, dead);
    if (context)
        context->module_makers |= library_bit(maker);
}

bool resource_add(struct model *model, const struct stack_slot *current, enum handle_kind kind,
                  uintptr_t handle, const struct inputs *inputs, const struct event *made,
                  struct resource **added) {
    *added = NULL;
    if (handle_is_numbered(kind)) {
        resource_forget(model, find_number(model, kind, 0, handle));
        resource_forget(model, resource_of_input(model, current, &(struct input){kind, handle}));
    } else {
        resource_forget(model, resource_find(model, handle));
    }
    struct context *context = resource_owner(model, current, kind, inputs);
    if (kind == HANDLE_MODULE)
        note_module_maker(model, context, model_library(model, made));
    struct resource *resource, *parent = live_input(model, inputs, parent_kind(kind));
    bool owned = kind == HANDLE_NODE || kind == HANDLE_KERNEL
                     ? parent != NULL
                     : context || kind == HANDLE_GRAPH || kind == HANDLE_LIBRARY;
    if (!handle || context_has_ended(context) || !owned)
        return true;
    if ((resource = memory_get(sizeof *resource))) {
        resource->handle = handle;
        resource->kind = (uint8_t)kind;
        resource->context = context ? context->id : 0;
    }
    if (!resource || !enlist(model, resource)) {
        memory_put(resource, sizeof *resource);
        return false;
    }
    resource->cupti_id = UNKNOWN;
    resource->made = *made;
    move(resource, parent ? &parent->children : context ? &context->resources : NULL);
    if (context)
        inherit(model, resource, inputs);
    /* A graph belongs to the context of its first kernel. */
    if (parent && !parent->context && context && inputs_first(inputs, HANDLE_FUNCTION)) {
        parent->context = context->id;
        move(parent, &context->resources);
    }
    /* Threads may remember that a stream at this address has had its first work. */
    if (kind == HANDLE_STREAM && !context->worked)
        model_advance(model);
    *added = resource;
    return true;
}

static void withdraw(struct model *model, struct resource *resource, struct freed *freed) {
    struct resource *child;
    if (resource->children)
        model_advance(model);
    DL_FOREACH (resource->children, child)
        unlist(model, child);
    unlist(model, resource);
    move(resource, NULL);
    LL_PREPEND(freed->records, resource);
}

struct freed resource_free(struct model *model, struct resource *resource) {
    struct freed freed = {0};
    if (!resource || resource->dead)
        return freed;
    const struct resource *parent = resource_parent(model, resource);
    freed.parent = parent ? parent->handle : 0;
    /* A later use of the number may mean this one as well as a dead one. */
    if (handle_is_numbered(resource->kind))
        resource_forget(model, find_number(model, resource->kind, 0, resource->handle));
    withdraw(model, resource, &freed);
    return freed;
}

static void withdraw_parts(struct model *model, struct resource *library, struct freed *freed) {
    struct resource *part;
    DL_FOREACH2 (library->parts, part, next_part)
        if (HASH_HOLDS(hh, part)) /* else another thread is freeing it */
            withdraw(model, part, freed);
}

struct freed resources_unload_library(struct model *model, uintptr_t library) {
    struct freed freed = {0};
    struct resource *record = resource_find(model, library);
    withdraw_parts(model, &model->resources.anchor, &freed);
    if (record && record->kind == HANDLE_LIBRARY) {
        withdraw_parts(model, record, &freed);
        withdraw(model, record, &freed);
    }
    model_advance(model);
    return freed;
}

static bool place_is_free(const struct model *model, const struct resource *resource) {
    if (handle_is_numbered(resource->kind))
        return !find_number(model, resource->kind, resource->context, resource->handle);
    return !resource_find(model, resource->handle) &&
           !(has_addresses(resource) && addresses_find(model, resource->start, resource->end));
}

/* False if its owner has ended meanwhile, or its address has a new record. */
static bool restore(struct model *model, struct resource *resource, uintptr_t part_of) {
    struct context *context = context_by_id(model, resource->context);
    struct resource *parent = resource_find(model, part_of);
    bool owned = part_of ? parent && !parent->dead && parent->kind == parent_kind(resource->kind)
                         : !resource->context || (context && !context_has_ended(context));
    if (!owned || !place_is_free(model, resource) || !enlist(model, resource))
        return false;
    move(resource, parent ? &parent->children : context ? &context->resources : NULL);
    return true;
}

void resources_finish_free(struct model *model, struct freed freed, bool refused) {
    struct resource *resource, *next, *child, *next_child;
    LL_FOREACH_SAFE (freed.records, resource, next) {
        bool restored = refused && restore(model, resource, freed.parent);
        DL_FOREACH_SAFE (resource->children, child, next_child)
            if (!restored || !place_is_free(model, child) || !enlist(model, child))
                discard(child);
        if (!restored)
            discard(resource);
    }
}

void resource_revive(struct model *model, uintptr_t handle) {
    struct resource *resource = resource_find(model, handle);
    if (resource && resource->dead)
        resource_forget(model, resource);
}

void resources_revive_memory(struct model *model, uintptr_t start, size_t size) {
    if (size)
        take_addresses(model, start, start + size);
    else
        resource_forget(model, resource_find_dead_memory(model, start));
}

static void kill(struct model *model, struct resource *resource) {
    unlist(model, resource);
    set_library(resource, resource->unseen ? &model->resources.dead_unseen : NULL);
    if (handle_is_numbered(resource->kind))
        resource_forget(model, find_number(model, resource->kind, 0, resource->handle));
    resource->dead = true;
    move(resource, &model->resources.dead);
    if (!enlist(model, resource))
        discard(resource);
}

static unsigned count_all_dead(struct model *model) {
    return model->resources.dead_count + RELAXED_LOAD(model->resources.dead_numbers) +
           RELAXED_LOAD(model->dead_allocations);
}

void resources_end_context(struct model *model, struct context *context) {
    struct resource_table *table = &model->resources;
    unsigned killed = 0;
    for (; context->resources; killed++) {
        struct resource *resource = context->resources;
        kill(model, resource->children ? resource->children : resource);
    }
    /* However much a context held, all of it is kept, and pushes out little of another's. */
    table->most_dead = killed > table->most_dead ? killed : table->most_dead;
    while (count_all_dead(model) > MAX_DEAD_RESOURCES &&
           count_all_dead(model) > 2 * table->most_dead)
        remove_leaf(model, table->dead);
}

void resources_forget_context(struct model *model, struct context *context) {
    while (context->resources)
        resource_forget(model, context->resources);
    /* Contexts are forgotten in the order in which they ended, so theirs come first. */
    while (model->resources.dead && model->resources.dead->context == context->id)
        remove_leaf(model, model->resources.dead);
}
