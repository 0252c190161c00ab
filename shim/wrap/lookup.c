#include "shim/wrap/lookup.h"

#include "shim/driver/driver.h"
#include "shim/driver/entries.h"
#include "shim/host/guard.h"
#include "shim/host/route.h"
#include "shim/session/session.h"
#include "shim/wrap/static_runtime.h"

#include <dlfcn.h>

enum {
    PER_THREAD_DEFAULT_STREAM = 2, /* a flag of cuGetProcAddress */
    MAX_GAPS = 256
};

#define ENTRY(symbol, ...) void address_of_##symbol(void) __asm__(#symbol);
#define CUSTOM(symbol, ...) ENTRY(symbol)
#include "shim/driver/entry_points.def"
#undef ENTRY

static void (*const entry_wrappers[ENTRY_COUNT])(void) = {
#define ENTRY(symbol, ...) address_of_##symbol,
#include "shim/driver/entry_points.def"
#undef ENTRY
};

static bool in_one_object(const void *first, const void *second) {
    Dl_info one, other;
    return dladdr(first, &one) && dladdr(second, &other) && one.dli_fbase == other.dli_fbase;
}

static bool is_ours(const void *address) {
    return in_one_object(address, (const void *)lookup_symbol);
}

/* Whether our wrapper leads to this address, directly or through the next interposer. */
static bool is_behind(enum entry entry, const void *address) {
    return address == driver_export(entry) || address == driver_function(entry);
}

/* Another interposer, next in line, is asking for the function that it passes calls on to.
 * Our wrapper would lead back to it. */
static bool asked_by_next(enum entry entry, const void *caller) {
    void *next = driver_function(entry);
    return next != driver_export(entry) && in_one_object(next, caller);
}

/* A profiler may answer look-ups with its own function; ours then calls that. */
static void *wrap_foreign(enum entry entry, void *address) {
    driver_functions[entry] = address;
    return (void *)entry_wrappers[entry];
}

void *lookup_symbol(void *handle, const char *name) {
    enum entry entry = entry_by_name(name);
    bool known = entry < ENTRY_COUNT && !strcmp(entries[entry].symbol, name);
    void *driver = known ? driver_handle() : NULL;
    void *found = route_next()(handle, name); /* last, so that dlerror tells of this one */
    if (!driver || !found || asked_by_next(entry, __builtin_return_address(0)))
        return found;
    /* The handle need not be the driver's: Nsight Compute may answer dlopen with its own. */
    if (is_behind(entry, found))
        return (void *)entry_wrappers[entry];
    return handle == driver && !is_ours(found) ? wrap_foreign(entry, found) : found;
}

static enum entry by_address(const char *name, const void *address) {
    enum entry first = entry_by_name(name);
    for (unsigned i = 0; i < ENTRY_COUNT; i++) {
        enum entry entry = (first + i) % ENTRY_COUNT;
        if (is_behind(entry, address))
            return entry;
    }
    return ENTRY_COUNT;
}

static enum entry by_version(const char *name, int version, uint64_t flags) {
    enum entry best[2] = {ENTRY_COUNT, ENTRY_COUNT}; /* the plain form and the per-thread one */
    int newest = 0;
    for (enum entry entry = 0; entry < ENTRY_COUNT; entry++) {
        const struct call *call = &entries[entry];
        enum entry *form = &best[!!(call->flags & CALL_PER_THREAD)];
        newest = call->since > newest ? call->since : newest;
        if (call->since <= version && !strcmp(call->name, name) &&
            (*form == ENTRY_COUNT || call->since > entries[*form].since))
            *form = entry;
    }
    if (version > newest) /* it may be a revision whose signature we do not know */
        return ENTRY_COUNT;
    return (flags & PER_THREAD_DEFAULT_STREAM) && best[1] != ENTRY_COUNT ? best[1] : best[0];
}

static void log_gap(const char *name, int version) {
    static uint64_t logged[MAX_GAPS];
    struct guard guard;
    if (!strcmp(name, "cuGetExportTable") || !guard_begin_locked(&guard))
        return;
    uint64_t key = hash_mix(hash_bytes(name, strlen(name)), model.log.generation);
    if (logged[key % MAX_GAPS] != key) {
        logged[key % MAX_GAPS] = key;
        log_begin(&model.log, LOG_RECORD, "gap");
        log_string(&model.log, "name", name);
        log_number(&model.log, "version", version);
        log_end(&model.log);
    }
    guard_end_locked(&guard);
}

/* The address says which revision the driver chose; the name and version alone may not. */
static void wrap_result(const char *name, void **function, int version, uint64_t flags,
                        const void *caller) {
    void *address = function && name ? *function : NULL;
    if (!address)
        return;
    static_runtime_note_lookup(name, (uintptr_t)caller);
    enum entry entry = by_address(name, address);
    if (entry != ENTRY_COUNT) {
        if (!asked_by_next(entry, caller))
            *function = (void *)entry_wrappers[entry];
        return;
    }
    if (is_ours(address))
        return;
    if (!in_one_object(address, driver_export(ENTRY_cuInit)))
        entry = by_version(name, version, flags);
    if (entry != ENTRY_COUNT && !in_one_object(address, caller))
        *function = wrap_foreign(entry, address);
    else
        log_gap(name, version);
}

WRAPPER(cuGetProcAddress, (const char *name, void **function, int version, uint64_t flags)) {
    int result = DRIVER_AS(ENTRY_cuGetProcAddress, const char *, void **, int,
                           uint64_t)(name, function, version, flags);
    if (result == RESULT_SUCCESS)
        wrap_result(name, function, version, flags, __builtin_return_address(0));
    return result;
}

WRAPPER(cuGetProcAddress_v2,
        (const char *name, void **function, int version, uint64_t flags, void *status)) {
    int result = DRIVER_AS(ENTRY_cuGetProcAddress_v2, const char *, void **, int, uint64_t,
                           void *)(name, function, version, flags, status);
    if (result == RESULT_SUCCESS)
        wrap_result(name, function, version, flags, __builtin_return_address(0));
    return result;
}
