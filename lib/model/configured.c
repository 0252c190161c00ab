#include "lib/model/configured.h"

#include "lib/model/contexts.h"
#include "lib/model/host_memory.h"

enum {
    MAX_SETTINGS = 8192,
    MAX_FIRST_LAUNCHES = 16384,
    PAGE_BITS = 12
};

/* Of a kernel. Under its library's own key, the latest of all its kernels'. */
struct first_launch {
    UT_hash_handle hh;
    uint64_t key, at;
};

struct configured {
    struct setting *settings, *variables;
    struct first_launch *first_launches;
    uint64_t now;
    unsigned lost;
    bool watching;
};

static struct configured *configured_of(struct model *model) {
    if (!model->configured)
        model->configured = memory_get(sizeof *model->configured);
    return model->configured;
}

/* 0 for what comes from a module that the program loaded into the context itself. */
static uint64_t library_of(const struct model *model, const struct resource *resource) {
    const struct resource *parent = resource_parent(model, resource);
    const struct resource *library = resource->kind == HANDLE_KERNEL ? parent
                                     : parent                        ? parent->library
                                                                     : resource->library;
    return library ? library->name : 0;
}

static uint64_t key_of(const struct model *model, const struct resource *resource, int attribute,
                       int device) {
    return hash_mix(hash_mix(resource->name, library_of(model, resource)),
                    (uint64_t)attribute << 32 | (uint32_t)device);
}

static void follow(struct model *model) {
    const struct configured *all = model->configured;
    model_follow(model, FOLLOWER_configure,
                 (all->watching ? CALL_WRITES : 0) | (all->lost ? CALL_LAUNCHES : 0));
}

static void set_lost(struct model *model, struct setting *setting, bool lost) {
    if (setting->lost == lost)
        return;
    setting->lost = lost;
    model->configured->lost += lost ? 1U : -1U;
    follow(model);
}

struct setting *configured_find(struct model *model, const struct resource *resource, int attribute,
                                int device) {
    uint64_t key = key_of(model, resource, attribute, device);
    struct setting *setting = NULL;
    if (model->configured && resource->name)
        HASH_FIND(hh, model->configured->settings, &key, sizeof key, setting);
    return setting;
}

static void forget(struct model *model, struct setting *setting) {
    set_lost(model, setting, false);
    if (setting->prev)
        DL_DELETE(model->configured->variables, setting);
    HASH_DELETE(hh, model->configured->settings, setting);
    memory_put(setting, sizeof *setting);
}

struct setting *configured_add(struct model *model, const struct resource *resource, int attribute,
                               int device) {
    struct setting *setting = configured_find(model, resource, attribute, device);
    struct configured *all = configured_of(model);
    if (setting || !all || !resource->name || !(setting = memory_get(sizeof *setting)))
        return setting;
    if (HASH_COUNT(all->settings) == MAX_SETTINGS)
        forget(model, all->settings);
    *setting = (struct setting){.key = key_of(model, resource, attribute, device),
                                .library = library_of(model, resource),
                                .attribute = attribute,
                                .device = device};
    HASH_ADD(hh, all->settings, key, sizeof setting->key, setting);
    if (HASH_HOLDS(hh, setting))
        return setting;
    memory_put(setting, sizeof *setting);
    return NULL;
}

void configured_set(struct model *model, struct setting *setting, const struct context *context,
                    const struct event *event) {
    if (setting->attribute == SETTING_VARIABLE && !setting->prev) {
        setting->set_at = model->configured->now;
        DL_APPEND(model->configured->variables, setting);
    }
    setting->context = context ? context->id : 0;
    setting->set = *event;
    set_lost(model, setting, false);
}

void configured_watch(struct model *model, const struct resource *variable, const char *name) {
    const struct context *context = context_by_id(model, variable->context);
    /* Whoever loads a module again expects its variables to start afresh. */
    if (!context || !library_of(model, variable))
        return;
    struct setting *setting = configured_add(model, variable, SETTING_VARIABLE, context->device);
    if (!setting)
        return;
    struct text text = text_in(setting->name, sizeof setting->name);
    text_add(&text, name);
    uintptr_t first = variable->start >> PAGE_BITS, last = (variable->end - 1) >> PAGE_BITS;
    for (uintptr_t page = first; page <= last && page - first < WATCHED_PAGES; page++)
        model->resources.watched[page % WATCHED_PAGES / 8] |= (uint8_t)(1 << page % 8);
    model->configured->watching = true;
    follow(model);
}

bool configured_may_be_watched(struct model *model, uintptr_t pointer) {
    uintptr_t page = pointer >> PAGE_BITS;
    return RELAXED_LOAD(model->resources.watched[page % WATCHED_PAGES / 8]) & 1 << page % 8;
}

static struct first_launch *find_launch(const struct configured *all, uint64_t library,
                                        uint64_t name) {
    uint64_t key = hash_mix(hash_handle(library), name);
    struct first_launch *launch;
    HASH_FIND(hh, all->first_launches, &key, sizeof key, launch);
    return launch;
}

static void note_launch(struct configured *all, uint64_t library, uint64_t name) {
    struct first_launch *launch = find_launch(all, library, name);
    if (!launch && HASH_COUNT(all->first_launches) == MAX_FIRST_LAUNCHES)
        launch = all->first_launches;
    if (launch)
        HASH_DELETE(hh, all->first_launches, launch);
    else if (!(launch = memory_get(sizeof *launch)))
        return;
    launch->key = hash_mix(hash_handle(library), name);
    launch->at = all->now;
    HASH_ADD(hh, all->first_launches, key, sizeof launch->key, launch);
    if (!HASH_HOLDS(hh, launch))
        memory_put(launch, sizeof *launch);
}

void configured_launched(struct model *model, const struct resource *function) {
    uint64_t library = library_of(model, function);
    struct configured *all = library && function->name ? configured_of(model) : NULL;
    if (!all || find_launch(all, library, function->name))
        return;
    all->now++;
    note_launch(all, library, function->name);
    note_launch(all, library, 0);
}

/* Which kernels read a variable cannot be asked. One that ran before it was set can do without it.
 * So can one that never ran while it was set, if others did. */
static bool may_read(const struct first_launch *launch, const struct setting *variable) {
    if (launch && launch->at <= variable->lost_at)
        return launch->at > variable->set_at;
    return !variable->consumed;
}

struct setting *configured_lost_variable(struct model *model, const struct resource *function,
                                         const struct context *context) {
    const struct configured *all = model->configured;
    uint64_t library = library_of(model, function);
    const struct first_launch *launch = find_launch(all, library, function->name);
    struct setting *variable;
    DL_FOREACH (all->variables, variable)
        if (variable->lost && variable->library == library && variable->device == context->device &&
            context->id > variable->last_context && may_read(launch, variable))
            return variable;
    return NULL;
}

void configured_end_context(struct model *model, struct context *context) {
    host_memory_log_loss(model, context);
    struct configured *all = model->configured;
    struct setting *variable;
    DL_FOREACH (all ? all->variables : NULL, variable) {
        if (variable->context != context->id)
            continue;
        const struct first_launch *latest = find_launch(all, variable->library, 0);
        variable->consumed = latest && latest->at > variable->set_at;
        variable->lost_at = all->now;
        variable->last_context = model->contexts.last_id;
        set_lost(model, variable, true);
    }
}
