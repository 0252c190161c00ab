/* The record of what a process held in one place when it exited. */
#include "tools/ctxsan/read/record.h"
#include "tools/ctxsan/report/memory.h"

#include <string.h>

static struct memory_holder read_holder(const struct record *record, const cJSON *json) {
    return (struct memory_holder){
        .kind = field_text_or(json, "kind", "?"),
        .library = field_text_or(json, "library", "?"),
        .event = {.call = field_text(json, "call"),
                  .stack = record_cited(&record->process->stacks, json, "stack"),
                  .time = UNKNOWN,
                  .reused = field_flag(json, "reused")},
        .context = field_number(json, "context"),
        .bytes = memory_amount(field_number(json, "bytes")),
        .count = memory_amount(field_number(json, "count")),
        .at_peak = memory_amount(field_number(json, "at_peak"))};
}

static void read_plot(struct memory_place *place, const cJSON *json) {
    for (const cJSON *name = field_items(json, "libraries");
         name && place->libraries.count < PLOT_SERIES; name = name->next)
        ARRAY_ADD(place->libraries, intern(cJSON_IsString(name) ? name->valuestring : "?"));
    int64_t latest = 0;
    for (const cJSON *row = field_items(json, "points"); row; row = row->next) {
        const cJSON *item = cJSON_IsArray(row) ? row->child : NULL;
        struct plot_point point = {.time = item ? item_number(item) : UNKNOWN};
        if (point.time < latest)
            continue;
        latest = point.time;
        for (size_t i = 0; item && i < place->libraries.count && (item = item->next); i++)
            point.bytes[i] = memory_amount(item_number(item));
        ARRAY_ADD(place->points, point);
    }
}

static const char *read_memory(const struct record *record) {
    const cJSON *json = record->json;
    const char *name = field_text_or(json, "place", "");
    int index = !strcmp(name, "pinned")    ? PLACE_PINNED
                : !strcmp(name, "managed") ? PLACE_MANAGED
                                           : field_int(json, "device");
    if (index < 0 || index >= PLACE_COUNT || memory_place_at(record->process, (unsigned)index))
        return "its place is missing or already taken";
    struct memory_place *place = memory_place_add(record->process, (unsigned)index);
    place->bytes = memory_amount(field_number(json, "bytes"));
    place->peak = memory_amount(field_number(json, "peak"));
    place->peak_time = field_number(json, "peak_time");
    int64_t unlisted = place->bytes;
    for (const cJSON *item = field_items(json, "holders"); item; item = item->next) {
        ARRAY_ADD(place->holders, read_holder(record, item));
        unlisted = memory_amount(unlisted - place->holders.items[place->holders.count - 1].bytes);
    }
    read_plot(place, json);
    record->process->memory->partial |= unlisted > 0;
    return NULL;
}

const struct record_type memory_record_types[] = {{"memory", read_memory}, {NULL, NULL}};
