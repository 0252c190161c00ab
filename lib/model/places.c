#include "lib/model/places.h"

#include "lib/model/status.h"

enum {
    FIRST_SPAN = 1 << 20 /* nanoseconds; a power of two, as all later ones then are */
};

struct place *place_new(struct model *model, unsigned index) {
    struct place *place = memory_get(sizeof *place);
    struct status_plot *plot = place ? status_add(model, BLOCK_PLOT, sizeof *plot) : NULL;
    struct status_place *now = plot ? status_add(model, BLOCK_PLACE, sizeof *now) : NULL;
    if (!now) {
        memory_put(place, sizeof *place);
        return NULL;
    }
    *place = (struct place){.now = now, .plot = plot, .span_length = FIRST_SPAN};
    now->place = index;
    now->plot = status_offset(model, plot);
    block_end(&plot->block);
    block_end(&now->block);
    status_set_place(model, now);
    return place;
}

unsigned place_series(struct model *model, struct place *place, const char *library) {
    for (unsigned i = 0; i < place->library_count; i++)
        if (place->libraries[i] == library)
            return i;
    bool full = place->library_count == PLOT_SERIES;
    unsigned series = full ? PLOT_SERIES - 1 : place->library_count++;
    place->libraries[series] = full ? "others" : library;
    uint32_t text = status_text(model, place->libraries[series]);
    block_begin(&place->now->block);
    place->now->libraries[series] = text;
    block_end(&place->now->block);
    return series;
}

static void lengthen_spans(struct place *place) {
    struct plot_span *spans = place->plot->spans;
    unsigned kept = 0;
    place->span_length *= 2;
    for (unsigned i = 1; i < place->span_count; i++) {
        if (spans[i].last.time / place->span_length != spans[kept].last.time / place->span_length) {
            spans[++kept] = spans[i];
            continue;
        }
        if (plot_total(&spans[i].high) > plot_total(&spans[kept].high))
            spans[kept].high = spans[i].high;
        spans[kept].last = spans[i].last;
    }
    place->span_count = kept + 1;
}

static void close_span(struct place *place) {
    block_begin(&place->plot->block);
    while (place->span_count == PLOT_SPANS && place->span_length < INT64_MAX / 4)
        lengthen_spans(place);
    if (place->span_count < PLOT_SPANS)
        place->plot->spans[place->span_count++] = place->now->open;
    place->plot->count = place->span_count;
    block_end(&place->plot->block);
}

static __attribute__((noinline)) void open_span(struct place *place, int64_t time) {
    if (place->span_end)
        close_span(place);
    place->span_end = (time | (place->span_length - 1)) + 1;
    place->span_high = -1;
}

bool place_change(struct place *place, unsigned series, int64_t change, int64_t time) {
    struct status_place *now = place->now;
    if (time >= place->span_end)
        open_span(place, time);
    block_begin(&now->block);
    now->bytes += change;
    now->open.last.bytes[series] += change;
    if (time > now->open.last.time) /* threads read the clock before they have the lock */
        now->open.last.time = time;
    if (now->bytes > place->span_high) {
        place->span_high = now->bytes;
        now->open.high = now->open.last;
    }
    bool peak = now->bytes > now->peak;
    if (peak) {
        now->peak = now->bytes;
        now->peak_time = now->open.last.time;
    }
    block_end(&now->block);
    return peak;
}

void place_move(struct place *place, unsigned from, unsigned to, int64_t bytes, int64_t time) {
    struct status_place *now = place->now;
    if (time >= place->span_end)
        place_change(place, to, 0, time);
    block_begin(&now->block);
    now->open.last.bytes[from] -= bytes;
    now->open.last.bytes[to] += bytes;
    block_end(&now->block);
}

void place_identify(struct place *place, const unsigned char uuid[UUID_SIZE]) {
    block_begin(&place->now->block);
    memcpy(place->now->uuid, uuid, UUID_SIZE);
    block_end(&place->now->block);
    place->identified = true;
}
