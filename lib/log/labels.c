#include "lib/log/labels.h"

#include "lib/common/hash.h"
#include "lib/common/options.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>

enum {
    BUCKETS = 8192
};

enum chain {
    BY_NUMBER,
    BY_CONTENT,
    CHAIN_COUNT
};

/* Either a text within `outer`, or a join of `outer` and `inner`. */
struct label {
    struct label *_Atomic next[CHAIN_COUNT];
    uint32_t number, outer, inner;
    uint32_t holds;
    uint64_t hash;
    uint64_t used_at, kept_in;
    check_set ignored;
    bool joined;
    char text[];
};

/* Not uthash: one store adds to a chain or takes from it, so a fork never finds it half changed. */
static struct {
    struct label *_Atomic heads[CHAIN_COUNT][BUCKETS];
    uint32_t last_number;
    uint64_t made, sweeps;
    size_t count, made_since_sweep, offered, patience;
} table;

static struct label *_Atomic *head_of(const struct label *label, enum chain chain) {
    return &table.heads[chain][(chain == BY_NUMBER ? label->number : label->hash) % BUCKETS];
}

static struct label *find(uint32_t number) {
    struct label *label = number ? table.heads[BY_NUMBER][number % BUCKETS] : NULL;
    while (label && label->number != number)
        label = label->next[BY_NUMBER];
    return label;
}

static struct label *add(const struct label *content, const char *text) {
    size_t size = strlen(text) + 1;
    struct label *label = memory_get(sizeof *label + size);
    if (!label)
        return NULL;
    memcpy(label, content, sizeof *label);
    memcpy(label->text, text, size);
    do
        label->number = ++table.last_number;
    while (!label->number || find(label->number));
    for (enum chain chain = 0; chain < CHAIN_COUNT; chain++) {
        atomic_init(&label->next[chain], *head_of(label, chain));
        atomic_store_explicit(head_of(label, chain), label, memory_order_release);
    }
    table.count++;
    table.made++;
    table.made_since_sweep++;
    return label;
}

static uint32_t intern(struct label *content, const char *text) {
    content->hash = hash_mix(hash_mix(hash_bytes(text, strlen(text)), content->ignored),
                             (uint64_t)content->outer << 32 | content->inner);
    struct label *label = *head_of(content, BY_CONTENT);
    while (label && (label->outer != content->outer || label->inner != content->inner ||
                     label->ignored != content->ignored || label->joined != content->joined ||
                     strcmp(label->text, text) != 0))
        label = label->next[BY_CONTENT];
    if (!label && !(label = add(content, text)))
        return 0;
    label->used_at = table.made;
    return label->number;
}

/* Ends with a hash of the whole, so that two long labels stay two. */
static const char *shorten(const char *text, char buffer[MAX_LABEL + 1]) {
    size_t length = strlen(text), kept = MAX_LABEL - strlen("...#01234567");
    if (length <= MAX_LABEL)
        return text;
    for (int step = 0; step < 3 && (text[kept] & 0xc0) == 0x80; step++) /* within a character */
        kept--;
    snprintf(buffer, MAX_LABEL + 1, "%.*s...#%08" PRIx32, (int)kept, text,
             (uint32_t)hash_bytes(text, length));
    return buffer;
}

uint32_t label_nest(uint32_t outer, const char *text) {
    char buffer[MAX_LABEL + 1];
    return intern(&(struct label){.outer = outer}, shorten(text, buffer));
}

uint32_t label_join(uint32_t of_process, uint32_t of_thread, check_set ignored) {
    if (!of_thread && !ignored)
        return of_process;
    return intern(
        &(struct label){.outer = of_process, .inner = of_thread, .ignored = ignored, .joined = 1},
        "");
}

uint32_t label_rejoin(uint32_t number, uint32_t of_process) {
    const struct label *label = find(number);
    return label && label->joined ? label_join(of_process, label->inner, label->ignored)
                                  : of_process;
}

uint32_t label_outer(uint32_t number) {
    const struct label *label = find(number);
    return label ? label->outer : 0;
}

/* Innermost first. Returns their count. */
static unsigned texts_of(uint32_t number, const char *texts[2 * MAX_LABEL_DEPTH]) {
    const struct label *label = find(number);
    bool joined = label && label->joined;
    const uint32_t starts[] = {joined ? label->inner : 0, joined ? label->outer : number};
    unsigned count = 0;
    for (unsigned i = 0; i < 2; i++)
        for (label = find(starts[i]); label && count < 2 * MAX_LABEL_DEPTH;
             label = find(label->outer))
            texts[count++] = label->text;
    return count;
}

bool label_still_holds(uint32_t then, uint32_t now) {
    const char *old[2 * MAX_LABEL_DEPTH], *present[2 * MAX_LABEL_DEPTH];
    unsigned old_count = texts_of(then, old), count = texts_of(now, present), matched = 0;
    for (unsigned i = 0; i < count && matched < old_count; i++)
        matched += !strcmp(present[i], old[matched]);
    return matched == old_count;
}

const char *label_text(uint32_t number) {
    const char *texts[2 * MAX_LABEL_DEPTH];
    return texts_of(number, texts) ? texts[0] : NULL;
}

check_set label_ignored(uint32_t number) {
    const struct label *label = find(number);
    return label ? label->ignored : 0;
}

bool label_ignores(uint32_t number, enum check check) {
    return label_ignored(number) >> check & 1;
}

static void add_texts(struct text *line, uint32_t number) {
    const char *texts[2 * MAX_LABEL_DEPTH];
    unsigned count = texts_of(number, texts);
    /* A finding with very many events and long labels must still fit in its record. */
    if (!count || line->length > line->capacity / 2)
        return;
    text_add(line, ",\"label\":");
    text_add_json(line, texts[0]);
    if (line->length > line->capacity / 4)
        return;
    text_add(line, ",\"labels\":[");
    while (count--) {
        text_add_json(line, texts[count]);
        text_add(line, count ? "," : "]");
    }
}

void label_add_fields(struct text *line, uint32_t number) {
    add_texts(line, number);
    check_set ignored = label_ignored(number);
    const char *before = ",\"ignored\":[";
    for (enum check check = 0; ignored && check < CHECK_COUNT; check++) {
        if (ignored >> check & 1) {
            text_format(line, "%s\"%s\"", before, checks[check].name);
            before = ",";
        }
    }
    text_add(line, ignored ? "]" : "");
}

void label_hold(uint32_t number, int change) {
    struct label *label = find(number);
    if (label) {
        label->holds += (uint32_t)change;
        label->used_at = table.made;
    }
}

bool labels_sweep_is_due(void) {
    return table.made_since_sweep >= RECENT_LABELS + table.patience;
}

static void keep_with_outers(uint32_t number) {
    for (struct label *label = find(number); label; label = find(label->outer))
        label->kept_in = table.sweeps + 1;
}

static void keep(const struct label *label) {
    keep_with_outers(label->number);
    keep_with_outers(label->inner);
}

void label_keep(uint32_t number) {
    const struct label *label = find(number);
    table.offered++;
    if (label)
        keep(label);
}

static void forget(struct label *label) {
    for (enum chain chain = CHAIN_COUNT; chain-- > 0;) {
        struct label *_Atomic *link = head_of(label, chain);
        while (*link && *link != label)
            link = &(*link)->next[chain];
        if (*link)
            atomic_store_explicit(link, label->next[chain], memory_order_release);
    }
    table.count--;
    memory_put(label, sizeof *label + strlen(label->text) + 1);
}

void labels_sweep(void) {
    struct label *_Atomic *heads = table.heads[BY_NUMBER];
    for (size_t i = 0; i < BUCKETS; i++)
        for (struct label *label = heads[i]; label; label = label->next[BY_NUMBER])
            if (label->holds || table.made - label->used_at < RECENT_LABELS)
                keep(label);
    table.sweeps++;
    for (size_t i = 0; i < BUCKETS; i++) {
        for (struct label *label = heads[i], *next; label; label = next) {
            next = label->next[BY_NUMBER];
            if (label->kept_in != table.sweeps)
                forget(label);
        }
    }
    /* A large model is walked less often, so that a label's share of the cost stays flat. */
    table.patience = table.offered / 4;
    table.made_since_sweep = table.offered = 0;
}

size_t labels_count(void) {
    return table.count;
}
