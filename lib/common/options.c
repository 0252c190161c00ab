#include "lib/common/options.h"

#include "lib/common/environment.h"
#include "lib/common/text.h"

#include <string.h>
#include <strings.h>

#define PREFIX "CTXSAN_"

const char *const faults_names[FAULTS_EXACT + 1] = {"off", "suspects", "exact"};

const struct option_info option_table[OPTION_COUNT] = {
#define OPTION(id, flag, value, fallback, meaning) {PREFIX #id, flag, value, fallback, meaning},
#include "lib/common/options.def"
#undef OPTION
};

/* Part of a value, with no space at either end. */
struct word {
    const char *start;
    size_t length;
};

static struct word trimmed(const char *start, size_t length) {
    static const char spaces[] = " \t\r\n";
    while (length && strchr(spaces, *start))
        start++, length--;
    while (length && strchr(spaces, start[length - 1]))
        length--;
    return (struct word){start, length};
}

/* Takes what precedes `separator`, or everything, off the front of `rest`. */
static struct word take(struct word *rest, char separator) {
    const char *end = memchr(rest->start, separator, rest->length);
    size_t length = end ? (size_t)(end - rest->start) : rest->length;
    size_t used = end ? length + 1 : length;
    struct word first = trimmed(rest->start, length);
    *rest = trimmed(rest->start + used, rest->length - used);
    return first;
}

/* Ignores case, and takes an underscore for a hyphen. */
static bool is(struct word word, const char *name) {
    if (word.length != strlen(name))
        return false;
    for (size_t i = 0; i < word.length; i++)
        if (strncasecmp(&word.start[i], &name[i], 1) != 0 &&
            !(word.start[i] == '_' && name[i] == '-'))
            return false;
    return true;
}

static int choose(struct word word, const char *const *names, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (is(word, names[i]))
            return (int)i;
    return -1;
}

#define CHOOSE(word, ...)                            \
    choose(word, (const char *const[]){__VA_ARGS__}, \
           sizeof((const char *const[]){__VA_ARGS__}) / sizeof(char *))

static bool is_on(struct word word) {
    return CHOOSE(word, "1", "true", "yes", "on") >= 0;
}

static bool is_off(struct word word) {
    return CHOOSE(word, "0", "false", "no", "off") >= 0;
}

static bool read_number(struct word word, uint64_t least, uint64_t most, uint64_t *number) {
    *number = 0;
    for (size_t i = 0; i < word.length; i++) {
        unsigned digit = (unsigned)(word.start[i] - '0');
        if (digit > 9 || *number > most / 10)
            return false;
        *number = *number * 10 + digit;
    }
    return word.length && *number >= least && *number <= most;
}

static bool copy(char *target, size_t size, struct word word) {
    if (word.length >= size)
        return false;
    memcpy(target, word.start, word.length);
    target[word.length] = '\0';
    return true;
}

/* Each parser returns NULL, or what is allowed. */

static const char *parse_path(char target[PATH_MAX], struct word value) {
    return copy(target, PATH_MAX, value) ? NULL : "a path of under 4096 bytes";
}

static const char *parse_DIR(struct options *options, struct word value) {
    return parse_path(options->dir, value);
}

static const char *parse_RUN(struct options *options, struct word value) {
    return copy(options->run, sizeof options->run, value) ? NULL : "a name of up to 200 bytes";
}

static const char *parse_CHECKS(struct options *options, struct word value) {
    int chosen[CHECK_COUNT];
    memset(chosen, -1, sizeof chosen);
    while (value.length) {
        struct word level = take(&value, ',');
        if (!level.length)
            continue;
        struct word name = take(&level, '=');
        enum check check = 0;
        while (check < CHECK_COUNT && !is(name, checks[check].name))
            check++;
        if (check == CHECK_COUNT)
            return "name=level pairs with the names that `ctxsan explain` lists";
        chosen[check] =
            is_off(level) ? SEVERITY_OFF : choose(level, severity_names, SEVERITY_COUNT);
        if (chosen[check] < 0)
            return "name=level pairs with the level off, note, warning or error";
    }
    for (enum check check = 0; check < CHECK_COUNT; check++) {
        if (chosen[check] >= 0) {
            options->overridden[check] = true;
            options->override[check] = chosen[check];
        }
    }
    return NULL;
}

static const char *parse_SUPPRESSIONS(struct options *options, struct word value) {
    return parse_path(options->suppressions, value);
}

static const char *parse_VERBOSITY(struct options *options, struct word value) {
    int choice = CHOOSE(value, "quiet", "normal", "notes");
    if (choice < 0)
        return "quiet, normal or notes";
    options->verbosity = choice;
    return NULL;
}

static const char *parse_EXITCODE(struct options *options, struct word value) {
    uint64_t number;
    if (!read_number(value, 0, 255, &number))
        return "a number from 0 to 255";
    options->exit_code = (int)number;
    return NULL;
}

static const char *parse_ON_ERROR(struct options *options, struct word value) {
    int choice = CHOOSE(value, "continue", "abort", "trap");
    if (choice < 0)
        return "continue, abort or trap";
    options->on_error = choice;
    return NULL;
}

static const char *parse_CUPTI(struct options *options, struct word value) {
    bool keyword = is(value, "auto") || is(value, "eager") || is_on(value) || is_off(value);
    bool path =
        memchr(value.start, '/', value.length) || memmem(value.start, value.length, ".so", 3);
    if (keyword)
        options->cupti_path[0] = '\0';
    else if (!path || parse_path(options->cupti_path, value))
        return "auto, eager, off, or a library's path";
    options->cupti_off = is_off(value);
    options->cupti_eager = !keyword || is(value, "eager");
    return NULL;
}

static const char *parse_STACKS(struct options *options, struct word value) {
    int choice = CHOOSE(value, "first", "all");
    if (choice < 0)
        return "first or all";
    options->all_stacks = choice;
    return NULL;
}

static const char *parse_STACK_DEPTH(struct options *options, struct word value) {
    uint64_t number;
    if (!read_number(value, 1, MAX_STACK_DEPTH, &number))
        return "a number from 1 to 256";
    options->stack_depth = (unsigned)number;
    return NULL;
}

static const char *parse_switch(bool *target, struct word value) {
    if (!is_on(value) && !is_off(value))
        return "1, true, yes, on, 0, false, no or off";
    *target = is_on(value);
    return NULL;
}

static const char *parse_TRACE(struct options *options, struct word value) {
    return parse_switch(&options->trace, value);
}

static const char *parse_BRIEF(struct options *options, struct word value) {
    return parse_switch(&options->brief, value);
}

static const char *parse_FAULTS(struct options *options, struct word value) {
    int choice = is_off(value) ? FAULTS_OFF : CHOOSE(value, "off", "suspects", "exact");
    if (choice < 0)
        return "off, suspects or exact";
    options->faults = choice;
    return NULL;
}

static const char *parse_LABEL(struct options *options, struct word value) {
    return copy(options->label, sizeof options->label, value) ? NULL : "a text of up to 511 bytes";
}

static const char *parse_MAX_LOG(struct options *options, struct word value) {
    static const char *const units[] = {"",  "b",  "bytes", "k", "kb", "kib",
                                        "m", "mb", "mib",   "g", "gb", "gib"};
    size_t digits = 0;
    while (digits < value.length && value.start[digits] >= '0' && value.start[digits] <= '9')
        digits++;
    int unit = choose(trimmed(value.start + digits, value.length - digits), units,
                      sizeof units / sizeof *units);
    int shift = unit < 0 ? 0 : unit / 3 * 10;
    uint64_t number;
    if (unit < 0 ||
        !read_number((struct word){value.start, digits}, 1, (1ULL << 50) >> shift, &number) ||
        number << shift < 4096)
        return "a whole size of 4K or more, such as 500K, 64M or 2G";
    options->max_log = number << shift;
    return NULL;
}

static const char *parse_DEVICES(struct options *options, struct word value) {
    uint64_t devices = 0, ordinal;
    bool local_rank = false;
    while (value.length) {
        struct word item = take(&value, ',');
        if (is(item, "all"))
            devices = UINT64_MAX;
        else if (is(item, "local-rank"))
            local_rank = true;
        else if (read_number(item, 0, MAX_DEVICES - 1, &ordinal))
            devices |= 1ULL << ordinal;
        else
            return "all, local-rank, or ordinals from 0 to 63, comma-separated";
    }
    options->devices = devices;
    options->devices_local_rank = local_rank;
    return NULL;
}

static const char *parse_FORBID(struct options *options, struct word value) {
    static const unsigned bits[] = {0, FORBID_INIT, FORBID_CONTEXT, FORBID_INIT_ON_IMPORT};
    unsigned forbid = 0;
    while (value.length) {
        int choice = CHOOSE(take(&value, ','), "none", "init", "context", "init-on-import");
        if (choice < 0)
            return "none, or any of init, context and init-on-import, comma-separated";
        forbid |= bits[choice];
    }
    options->forbid = forbid;
    return NULL;
}

static const char *parse_MAX_CONTEXTS(struct options *options, struct word value) {
    uint64_t number;
    if (!read_number(value, 0, INT_MAX, &number))
        return "a whole number, 0 or more";
    options->max_contexts = (long)number;
    return NULL;
}

static const char *(*const parsers[OPTION_COUNT])(struct options *, struct word) = {
#define OPTION(id, flag, value, fallback, meaning) parse_##id,
#include "lib/common/options.def"
#undef OPTION
};

void options_init(struct options *options) {
    *options = (struct options){.dir = "ctxsan-reports",
                                .verbosity = VERBOSITY_NORMAL,
                                .faults = FAULTS_SUSPECTS,
                                .stack_depth = 64,
                                .max_log = 64 << 20,
                                .devices = UINT64_MAX,
                                .max_contexts = -1};
}

static void add_excerpt(struct text *text, struct word word) {
    char excerpt[128];
    bool cut = word.length >= sizeof excerpt;
    copy(excerpt, sizeof excerpt,
         (struct word){word.start, cut ? sizeof excerpt - 1 : word.length});
    text_add_printable(text, excerpt);
    text_add(text, cut ? "..." : "");
}

bool options_set(struct options *options, enum option_id id, const char *value,
                 char complaint[OPTION_COMPLAINT_SIZE]) {
    struct word word = trimmed(value, strlen(value));
    const char *allowed = word.length ? parsers[id](options, word) : NULL;
    struct text text = text_in(complaint, OPTION_COMPLAINT_SIZE);
    if (allowed) {
        text_format(&text, "%s: bad value \"", option_table[id].variable);
        add_excerpt(&text, word);
        text_format(&text, "\"; expected %s", allowed);
    }
    return !allowed;
}

static bool apply(struct options *options, const char *entry,
                  char complaint[OPTION_COMPLAINT_SIZE]) {
    size_t length = strcspn(entry, "=");
    for (enum option_id id = 0; id < OPTION_COUNT; id++) {
        const char *variable = option_table[id].variable;
        if (strlen(variable) == length && !strncmp(entry, variable, length))
            return options_set(options, id, entry[length] ? entry + length + 1 : "", complaint);
    }
    struct text text = text_in(complaint, OPTION_COMPLAINT_SIZE);
    add_excerpt(&text, (struct word){entry, length});
    text_add(&text, ": unknown variable; expected one of");
    for (enum option_id id = 0; id < OPTION_COUNT; id++)
        text_format(&text, "%s %s", id ? "," : "", option_table[id].variable);
    return false;
}

unsigned options_read(struct options *options, char *const *environment,
                      void (*complain)(const char *line)) {
    unsigned bad = 0;
    for (; environment && *environment; environment++) {
        char complaint[OPTION_COMPLAINT_SIZE];
        if (strncmp(*environment, PREFIX, strlen(PREFIX)) != 0 ||
            !strncmp(*environment, INTERNAL_PREFIX, strlen(INTERNAL_PREFIX)) ||
            apply(options, *environment, complaint))
            continue;
        bad++;
        if (complain)
            complain(complaint);
    }
    return bad;
}

enum severity options_severity(const struct options *options, enum check check,
                               enum severity natural) {
    return options->overridden[check] ? options->override[check] : natural;
}
