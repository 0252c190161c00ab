#include "lib/model/holdings_summary.h"

enum {
    MAX_LOGGED_HOLDERS = 512,
    MAX_LOGGED_STACKS = 12
};

uint64_t share_by_library(const struct model *model, const struct holder *holder) {
    (void)model;
    return (uintptr_t)holder->library;
}

uint64_t share_by_line(const struct model *model, const struct holder *holder) {
    const struct stack *stack = stacks_find(model->stacks, holder->event.stack);
    const struct status_holder *now = holder->now;
    uint64_t line = holder->event.stack;
    for (unsigned i = 0; stack && i < stack->count; i++) {
        const struct frame *frame = stack->frames[i];
        if (frame->module && frame->module->origin == ORIGIN_USER) {
            line = frame->function ? frame->key : line;
            break;
        }
    }
    return hash_mix(hash_mix(line, (uintptr_t)holder->library),
                    (uint64_t)now->context << 32 | now->kind << 1 | now->reused);
}

static int64_t weight(int64_t bytes, int64_t at_peak, bool or_at_peak) {
    return or_at_peak && at_peak > bytes ? at_peak : bytes;
}

static int64_t holder_weight(const struct holder *holder, bool or_at_peak) {
    return weight(holder->now->bytes, holder_at_peak(holder->now, holder->place->now->peak),
                  or_at_peak);
}

static void add_up(struct word_map *sums, uint64_t key, const struct holder *holder,
                   bool or_at_peak) {
    struct word_entry *entry = holder_weight(holder, or_at_peak) ? word_map_add(sums, key) : NULL;
    if (!entry || (!entry->record && !(entry->record = memory_get(sizeof(struct share)))))
        return;
    struct share *share = entry->record;
    share->bytes += holder->now->bytes;
    share->count += holder->now->count;
    share->at_peak += holder_at_peak(holder->now, holder->place->now->peak);
    if (!share->largest ||
        holder_weight(holder, or_at_peak) > holder_weight(share->largest, or_at_peak))
        share->largest = holder;
}

/* Ties go by stack, so that equal states give equal stories. */
static bool goes_before(const struct share *a, const struct share *b, bool or_at_peak) {
    int64_t lead =
        weight(a->bytes, a->at_peak, or_at_peak) - weight(b->bytes, b->at_peak, or_at_peak);
    return lead ? lead > 0 : a->largest->event.stack < b->largest->event.stack;
}

size_t holdings_shares(const struct model *model, unsigned place, share_key *key, bool or_at_peak,
                       struct share *shares, size_t most) {
    const struct holdings *holdings = model->holdings;
    if (!holdings || place >= PLACE_COUNT || !holdings->places[place])
        return 0;
    struct word_map sums = {0};
    FOR_EACH_WORD (&holdings->holders, entry) {
        const struct holder *holder = entry->record;
        if (holder->place == holdings->places[place])
            add_up(&sums, key(model, holder), holder, or_at_peak);
    }
    for (const struct holder *ended = holdings->places[place]->ended; ended; ended = ended->next)
        add_up(&sums, key(model, ended), ended, or_at_peak);
    size_t count = 0;
    FOR_EACH_WORD (&sums, entry) {
        struct share *share = entry->record;
        if (!share)
            continue;
        size_t at = count < most ? count : most;
        for (; at && goes_before(share, &shares[at - 1], or_at_peak); at--)
            if (at < most)
                shares[at] = shares[at - 1];
        if (at < most)
            shares[at] = *share;
        count++;
        memory_put(share, sizeof *share);
    }
    word_map_free(&sums);
    return count;
}

static void log_point(struct log *log, const struct place *place, const struct plot_point *point) {
    log_open(log, NULL, '[');
    log_number(log, NULL, point->time);
    for (unsigned i = 0; i < place->library_count; i++)
        log_number(log, NULL, point->bytes[i]);
    log_close(log, ']');
}

static void log_plot(struct log *log, const struct place *place) {
    log_open(log, "libraries", '[');
    for (unsigned i = 0; i < place->library_count; i++)
        log_string(log, NULL, place->libraries[i]);
    log_close(log, ']');
    log_open(log, "points", '[');
    for (unsigned i = 0; i <= place->span_count; i++) {
        const struct plot_span *span =
            i < place->span_count ? &place->plot->spans[i] : &place->now->open;
        if (memcmp(&span->high, &span->last, sizeof span->last) != 0)
            log_point(log, place, &span->high);
        log_point(log, place, &span->last);
    }
    log_close(log, ']');
}

static void log_share(struct log *log, const struct share *share) {
    const struct holder *holder = share->largest;
    const struct stack *stack = stacks_find(log->stacks, holder->event.stack);
    unsigned kind = holder->now->kind;
    log_open(log, NULL, '{');
    log_string(log, "kind", kind < MEMORY_KIND_COUNT ? memory_kind_names[kind] : NULL);
    log_string(log, "library", holder->library);
    log_string(log, "call", holder->event.call);
    log_number_or_null(log, "context", holder->now->context, holder->now->context);
    log_number_or_null(log, "stack", holder->event.stack,
                       stack && stack->logged_in == log->generation);
    if (holder->event.reused)
        log_flag(log, "reused", true);
    log_number(log, "bytes", share->bytes);
    log_number(log, "count", share->count);
    log_number(log, "at_peak", share->at_peak);
    log_close(log, '}');
}

/* A run must not count as incomplete because these did not fit. */
static bool has_room(const struct log *log, size_t size) {
    return log->size + size < log->limit / 2;
}

static void log_place(struct model *model, unsigned index, struct share *shares) {
    struct log *log = &model->log;
    const struct place *place = model->holdings->places[index];
    size_t count = holdings_shares(model, index, share_by_line, true, shares, MAX_LOGGED_HOLDERS);
    for (size_t i = 0; i < count && i < MAX_LOGGED_STACKS && has_room(log, LOG_LINE_SIZE); i++)
        log_stack(log, LOG_RECORD, shares[i].largest->event.stack);
    log_begin(log, LOG_RECORD, "memory");
    log_string(log, "place",
               index == PLACE_PINNED    ? "pinned"
               : index == PLACE_MANAGED ? "managed"
                                        : "gpu");
    log_number_or_null(log, "device", index, index < MAX_DEVICES);
    log_number(log, "bytes", place->now->bytes);
    log_number(log, "peak", place->now->peak);
    log_number(log, "peak_time", place->now->peak_time);
    log_open(log, "holders", '[');
    for (size_t i = 0; i < count && i < MAX_LOGGED_HOLDERS; i++)
        log_share(log, &shares[i]);
    log_close(log, ']');
    log_plot(log, place);
    if (!log->line.full && has_room(log, log->line.length))
        log_end(log);
}

void holdings_log(struct model *model) {
    size_t size = MAX_LOGGED_HOLDERS * sizeof(struct share);
    struct share *shares = model->holdings ? memory_get(size) : NULL;
    for (unsigned index = 0; shares && index < PLACE_COUNT; index++)
        if (model->holdings->places[index])
            log_place(model, index, shares);
    memory_put(shares, size);
}
