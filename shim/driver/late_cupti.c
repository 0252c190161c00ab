#include "shim/driver/late_cupti.h"

#include "lib/model/captures.h"
#include "lib/model/contexts.h"
#include "lib/model/launches.h"
#include "lib/model/resources.h"
#include "shim/driver/cupti.h"
#include "shim/driver/queries.h"
#include "shim/host/guard.h"
#include "shim/host/loaded_symbols.h"
#include "shim/host/settings.h"

#include <stdlib.h>
#include <unistd.h>

enum {
    PATIENCE = 5000, /* milliseconds; loading CUPTI takes under a hundred */
    MOST_ASKED_AT_EXIT = 256
};

/* The process that is asking, so that a forked child does not wait for its parent's thread. */
static _Atomic int asking_in;

void late_cupti_wait(void) {
    for (unsigned naps = 0; asking_in && asking_in == getpid() && naps < PATIENCE && !local.inside;
         naps++)
        usleep(1000);
}

/* CUPTI's start would break a capture, is refused in a callback, and has not been seen to work in a
 * dead context. A library's constructor, which has the loader's lock, may be waiting for us. */
static bool is_safe(void) {
    lock();
    const struct launches *launches = model.launches;
    bool safe = !model.inherited && !RELAXED_LOAD(model.shut_down) &&
                !(launches && launches->killed.reported) && !captures_any_open(&model);
    unlock();
    uintptr_t current;
    return safe && query_current(&current) && !symbol_loader_is_busy();
}

static bool begin_asking(void) {
    int other = asking_in, pid = getpid();
    if (settings.cupti_off || settings.cupti_eager || other == pid || !is_safe())
        return false;
    return atomic_compare_exchange_strong(&asking_in, &other, pid);
}

/* `may_be_ending` is for the thread that is about to end it. */
static void ask_about_context(uint32_t id, bool may_be_ending) {
    lock();
    const struct context *context = context_by_id(&model, id);
    bool lives = context && (context->state == CONTEXT_ALIVE ||
                             (may_be_ending && context->state == CONTEXT_ENDING));
    uintptr_t handle = lives && (context->kind != CONTEXT_GREEN || context->converted) &&
                               context->identity.cupti_context == UNKNOWN
                           ? context->handle
                           : 0;
    struct identity identity = handle ? context->identity : unknown_identity;
    unlock();
    if (!handle)
        return;
    cupti_identify(handle, &identity);
    lock();
    if (identity.cupti_context != UNKNOWN)
        context_identify(&model, context_by_id(&model, id), &identity);
    unlock();
}

static void ask_about_resource(uintptr_t handle) {
    lock();
    const struct resource *resource = resource_find(&model, handle);
    enum handle_kind kind = resource && !resource->dead ? resource->kind : HANDLE_NONE;
    const struct context *context = kind ? context_by_id(&model, resource->context) : NULL;
    bool lives = context && context->state == CONTEXT_ALIVE;
    unlock();
    int64_t id = lives ? cupti_ask_resource_id(kind, handle) : UNKNOWN;
    if (id == UNKNOWN)
        return;
    lock();
    log_begin(&model.log, LOG_RECORD, "resource_id");
    log_hex(&model.log, "handle", handle);
    log_number(&model.log, "cupti_id", id);
    log_end(&model.log);
    unlock();
}

static void ask_about_cited(const struct cited *cited) {
    if (!cited->context_count || !begin_asking())
        return;
    for (unsigned i = 0; i < cited->context_count; i++)
        ask_about_context(cited->contexts[i], cited->before_the_end);
    for (unsigned i = 0; i < cited->resource_count; i++)
        ask_about_resource(cited->resources[i]);
    asking_in = 0;
}

static unsigned find_leaks(uint32_t ids[MOST_ASKED_AT_EXIT]) {
    unsigned count = 0;
    lock();
    for (const struct context *each = model.contexts.by_id; each; each = each->by_id.next)
        if (each->state == CONTEXT_ALIVE && each->kind != CONTEXT_PRIMARY && !each->adopted &&
            count < MOST_ASKED_AT_EXIT)
            ids[count++] = each->id;
    unlock();
    return count;
}

static _Atomic int watched_in;

static void ask_about_leaks(void) {
    uint32_t ids[MOST_ASKED_AT_EXIT];
    struct guard guard;
    if (watched_in != getpid() || !guard_enter(&guard))
        return;
    unsigned count = find_leaks(ids);
    if (count && begin_asking()) {
        for (unsigned i = 0; i < count; i++)
            ask_about_context(ids[i], false);
        asking_in = 0;
    }
    guard_end(&guard);
}

/* Handlers run newest first, so this one runs while the driver is still up. */
void late_cupti_watch_exit(void) {
    if (!settings.cupti_off && !settings.cupti_eager &&
        options_severity(&settings, CHECK_CONTEXT_LEAK, SEVERITY_ERROR) != SEVERITY_OFF &&
        !atomic_exchange(&watched_in, getpid()))
        atexit(ask_about_leaks);
}

__attribute__((constructor)) static void at_load(void) {
    guard_after_error(ask_about_cited);
}
