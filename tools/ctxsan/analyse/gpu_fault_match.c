#include "tools/ctxsan/analyse/gpu_fault_match.h"

#include "tools/ctxsan/util/files.h"

#include <stdlib.h>
#include <string.h>

enum likeness {
    LIKENESS_NONE,
    LIKENESS_OTHER_ARGUMENTS,
    LIKENESS_UNNAMED, /* as a graph is whose kernels are not known */
    LIKENESS_UNKNOWN_ARGUMENTS,
    LIKENESS_FULL
};

struct bytes {
    uint8_t *items;
    size_t count;
};

bool event_is_launch(const struct finding_event *event) {
    return !strcmp(event->role, "suspect") || !strcmp(event->role, "cause");
}

static struct bytes parameters_of(const struct finding_event *launch) {
    const char *hex = field_text_or(launch->extra, "parameters", "");
    struct bytes bytes = {.count = strspn(hex, "0123456789abcdefABCDEF") / 2};
    bytes.items = pool_alloc(bytes.count);
    for (size_t i = 0; i < bytes.count; i++)
        bytes.items[i] = (uint8_t)strtoul((char[]){hex[2 * i], hex[2 * i + 1], '\0'}, NULL, 16);
    return bytes;
}

static bool dimensions_differ(const struct finding_event *launch, const char *name,
                              const uint32_t dimensions[3]) {
    const cJSON *item = field_items(launch->extra, name);
    for (int i = 0; item && i < 3; i++, item = item->next)
        if (item_number(item) != dimensions[i])
            return true;
    return false;
}

/* The driver makes some copies and fills with kernels of its own. */
static bool is_drivers_copy(const char *kernel) {
    return !kernel || starts_with(kernel, "memcpy") || starts_with(kernel, "memset");
}

static enum likeness likeness_of(const struct finding_event *launch,
                                 const struct gpu_fault *fault) {
    const char *kernel = field_peek(launch->extra, "kernel_symbol");
    if (kernel && fault->kernel && strcmp(kernel, fault->kernel) != 0)
        return LIKENESS_NONE;
    if (!kernel && !field(launch->extra, "grid") && !strstr(launch->event.call, "Launch"))
        return is_drivers_copy(fault->kernel) ? LIKENESS_UNNAMED : LIKENESS_NONE;
    /* A row of several launches has the dimensions and arguments of only one. */
    bool single = fault->has_grid && field_number(launch->extra, "count") <= 1;
    if (single && (dimensions_differ(launch, "grid", fault->grid) ||
                   dimensions_differ(launch, "block", fault->block)))
        return LIKENESS_NONE;
    struct bytes given = parameters_of(launch);
    if (!single || !given.count || given.count > fault->parameter_size)
        return kernel ? LIKENESS_UNKNOWN_ARGUMENTS : LIKENESS_UNNAMED;
    return memcmp(given.items, fault->parameters, given.count) ? LIKENESS_OTHER_ARGUMENTS
                                                               : LIKENESS_FULL;
}

static bool look_alike(const struct finding_event *a, const struct finding_event *b) {
    return a->event.stack && a->event.stack == b->event.stack &&
           a->event.labels == b->event.labels && a->event.thread == b->event.thread &&
           field_number(a->extra, "graph_launch") == field_number(b->extra, "graph_launch");
}

/* A graph's arguments can change where the shim does not see it. So other arguments clear a launch
 * only if another has the right ones, or if the right one may have dropped out of the history. */
static bool stays(enum likeness likeness, bool one_is_full, bool overflowed) {
    if (one_is_full)
        return likeness >= LIKENESS_UNKNOWN_ARGUMENTS;
    return likeness != LIKENESS_NONE && !overflowed;
}

size_t gpu_fault_match(const struct finding *story, const struct gpu_fault *fault, bool *kept) {
    const struct finding_event *events = story->events.items;
    enum likeness *likeness = pool_alloc(story->events.count * sizeof *likeness);
    bool one_is_full = false, overflowed = field_flag(story->extra, "overflowed");
    for (size_t i = 0; i < story->events.count; i++) {
        likeness[i] = event_is_launch(&events[i]) ? likeness_of(&events[i], fault) : LIKENESS_NONE;
        one_is_full |= likeness[i] == LIKENESS_FULL;
    }
    size_t count = 0, first = 0;
    bool all_alike = true;
    for (size_t i = 0; i < story->events.count; i++) {
        kept[i] = stays(likeness[i], one_is_full, overflowed);
        if (kept[i] && !count++)
            first = i;
        else if (kept[i])
            all_alike &= look_alike(&events[first], &events[i]);
    }
    if (!count || !all_alike)
        return count;
    while (one_is_full && likeness[first] != LIKENESS_FULL)
        first++;
    for (size_t i = 0; i < story->events.count; i++)
        kept[i] = i == first;
    return 1;
}

uint64_t launch_points_into(const struct finding_event *launch, const struct finding_event *freed) {
    struct bytes given = parameters_of(launch);
    uint64_t start = field_hex(freed->extra, "address"), word;
    int64_t size = field_number(freed->extra, "size");
    for (size_t at = 0; start && size > 0 && at + sizeof word <= given.count; at += sizeof word) {
        memcpy(&word, given.items + at, sizeof word);
        if (word >= start && word - start < (uint64_t)size)
            return word;
    }
    return 0;
}
