#include "lib/model/resources.h"

#include "lib/model/contexts.h"

struct resource *resource_find(const struct model *model, uintptr_t handle) {
    struct resource *resource;
    HASH_FIND(hh, model->resources.by_handle, &handle, sizeof handle, resource);
    return handle ? resource : NULL;
}

static bool is_memory(const struct resource *resource) {
    return resource->kind == HANDLE_MEMORY || resource->kind == HANDLE_PINNED;
}

struct resource *resource_find_dead_memory(const struct model *model, uintptr_t pointer) {
    struct resource *resource, *newest = NULL;
    DL_FOREACH (model->resources.dead, resource)
        if (is_memory(resource) && pointer - resource->handle < resource->size)
            newest = resource;
    return newest;
}

static void move(struct resource *resource, struct resource **list) {
    if (resource->list)
        DL_DELETE(*resource->list, resource);
    resource->list = list;
    if (list)
        DL_APPEND(*list, resource);
}

static void count_dead(struct model *model, const struct resource *resource, int change) {
    model_count_dead(model, resource->handle, change);
    model->resources.dead_count += (unsigned)change;
    if (is_memory(resource))
        RELAXED_STORE(model->dead_allocations,
                      RELAXED_LOAD(model->dead_allocations) + (unsigned)change);
}

/* Into the table by handle. False without memory. */
static bool enlist(struct model *model, struct resource *resource) {
    HASH_ADD(hh, model->resources.by_handle, handle, sizeof resource->handle, resource);
    return HASH_HOLDS(hh, resource);
}

static void unlist(struct model *model, struct resource *resource) {
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): it cannot see that uthash holds it
    HASH_DELETE(hh, model->resources.by_handle, resource);
}

static void discard(struct resource *resource) {
    move(resource, NULL);
    memory_put(resource, sizeof *resource);
}

static void remove_leaf(struct model *model, struct resource *resource) {
    if (resource->dead)
        count_dead(model, resource, -1);
    unlist(model, resource);
    discard(resource);
}

static void remove_resource(struct model *model, struct resource *resource) {
    if (resource->children) /* threads remember which functions they have met */
        model_advance(model);
    while (resource->children)
        remove_leaf(model, resource->children);
    remove_leaf(model, resource);
}

static struct resource *live_input(const struct model *model, const struct inputs *inputs,
                                   enum handle_kind kind) {
    uintptr_t handle = inputs_first(inputs, kind);
    struct resource *resource = handle ? resource_find(model, handle) : NULL;
    return resource && !resource->dead && resource->kind == kind ? resource : NULL;
}

static struct resource *parent_of(const struct model *model, enum handle_kind kind,
                                  const struct inputs *inputs) {
    return live_input(model, inputs, kind == HANDLE_NODE ? HANDLE_GRAPH : HANDLE_MODULE);
}

/* The context that something made by this call belongs to, or NULL. */
static struct context *resource_owner(struct model *model, const struct stack_slot *current,
                                      enum handle_kind kind, const struct inputs *inputs) {
    if (kind == HANDLE_STREAM && inputs->target)
        return context_by_green_handle(model, inputs->target);
    struct resource *source = parent_of(model, kind, inputs);
    if (!source && (kind == HANDLE_GRAPH || kind == HANDLE_EXEC))
        source = live_input(model, inputs, inputs->target ? HANDLE_STREAM : HANDLE_GRAPH);
    if (kind == HANDLE_NODE && !(source && source->context))
        source = live_input(model, inputs, HANDLE_FUNCTION);
    struct context *context = source ? context_by_id(model, source->context) : NULL;
    /* An empty graph is nobody's, nor is what comes from a module that we did not see loaded. */
    bool captured = inputs->streamed && !inputs->target;
    if (!context && ((kind == HANDLE_GRAPH && !captured) || inputs_first(inputs, HANDLE_MODULE)))
        return NULL;
    context = context ? context : context_of_slot(model, current);
    return kind == HANDLE_STREAM ? context : context_resource_owner(model, context);
}

bool resource_add(struct model *model, const struct stack_slot *current, enum handle_kind kind,
                  uintptr_t handle, const struct inputs *inputs, const struct event *made,
                  struct resource **added) {
    *added = NULL;
    struct resource *resource = resource_find(model, handle);
    if (resource)
        remove_resource(model, resource);
    struct context *context = resource_owner(model, current, kind, inputs);
    struct resource *parent = parent_of(model, kind, inputs);
    if (!handle || context_has_ended(context) ||
        (kind == HANDLE_NODE ? !parent : !context && kind != HANDLE_GRAPH))
        return true;
    if ((resource = memory_get(sizeof *resource)))
        resource->handle = handle;
    if (!resource || !enlist(model, resource)) {
        memory_put(resource, sizeof *resource);
        return false;
    }
    resource->kind = (uint8_t)kind;
    resource->context = context ? context->id : 0;
    resource->cupti_id = UNKNOWN;
    resource->made = *made;
    move(resource, parent ? &parent->children : context ? &context->resources : NULL);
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

static uintptr_t parent_handle(const struct model *model, const struct resource *resource) {
    struct context *context = context_by_id(model, resource->context);
    if (!resource->list || (context && resource->list == &context->resources))
        return 0;
    const char *parent = (const char *)resource->list - offsetof(struct resource, children);
    return ((const struct resource *)parent)->handle;
}

struct freed resource_free(struct model *model, uintptr_t handle) {
    struct freed freed = {0};
    struct resource *resource = resource_find(model, handle);
    if (resource && !resource->dead) {
        freed.parent = parent_handle(model, resource);
        withdraw(model, resource, &freed);
    }
    return freed;
}

/* False if its owner has ended meanwhile, or its address has a new record. */
static bool restore(struct model *model, struct resource *resource, uintptr_t part_of) {
    struct context *context = context_by_id(model, resource->context);
    struct resource *parent = resource_find(model, part_of);
    bool owned = part_of ? parent && !parent->dead &&
                               (parent->kind == HANDLE_MODULE || parent->kind == HANDLE_GRAPH)
                         : !resource->context || (context && !context_has_ended(context));
    if (!owned || resource_find(model, resource->handle) || !enlist(model, resource))
        return false;
    move(resource, parent ? &parent->children : context ? &context->resources : NULL);
    model->resources.has_library_parts |= resource->from_library;
    return true;
}

void resources_finish_free(struct model *model, struct freed freed, bool refused) {
    struct resource *resource, *next, *child, *next_child;
    LL_FOREACH_SAFE (freed.records, resource, next) {
        bool restored = refused && restore(model, resource, freed.parent);
        DL_FOREACH_SAFE (resource->children, child, next_child)
            if (!restored || resource_find(model, child->handle) || !enlist(model, child))
                discard(child);
        if (!restored)
            discard(resource);
    }
}

void resource_revive(struct model *model, uintptr_t handle) {
    struct resource *resource = resource_find(model, handle);
    if (resource && resource->dead)
        remove_resource(model, resource);
}

void resource_mark_from_library(struct model *model, struct resource *resource) {
    resource->from_library = model->resources.has_library_parts = true;
}

struct freed resources_unload_library(struct model *model) {
    struct freed freed = {0};
    if (!model->resources.has_library_parts)
        return freed;
    model->resources.has_library_parts = false;
    for (struct context *context = model->contexts.by_id; context; context = context->by_id.next) {
        struct resource *resource, *next;
        DL_FOREACH_SAFE (context->resources, resource, next)
            if (resource->from_library)
                withdraw(model, resource, &freed);
    }
    model_advance(model);
    return freed;
}

static void kill(struct model *model, struct resource *resource) {
    resource->dead = true;
    move(resource, &model->resources.dead);
    count_dead(model, resource, +1);
}

void resources_end_context(struct model *model, struct context *context) {
    while (context->resources) {
        struct resource *resource = context->resources;
        while (resource->children)
            kill(model, resource->children);
        kill(model, resource);
    }
    while (model->resources.dead_count > MAX_DEAD_RESOURCES)
        remove_leaf(model, model->resources.dead);
}

void resources_forget_context(struct model *model, struct context *context) {
    while (context->resources)
        remove_resource(model, context->resources);
    /* Contexts are forgotten in the order in which they ended, so theirs come first. */
    while (model->resources.dead && model->resources.dead->context == context->id)
        remove_leaf(model, model->resources.dead);
}
