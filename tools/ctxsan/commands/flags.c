#include "tools/ctxsan/commands/flags.h"

#include "lib/common/origin.h"
#include "tools/ctxsan/util/json_read.h"
#include "tools/ctxsan/util/pool.h"

#include <errno.h>
#include <fnmatch.h>
#include <getopt.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum flag_id {
#define FLAG(id, commands, flag, value, meaning) FLAG_##id,
#include "tools/ctxsan/commands/flags.def"
#undef FLAG
    FLAG_COUNT
};

static const struct {
    enum command commands;
    const char *flag, *value, *meaning;
} flags[FLAG_COUNT] = {
#define FLAG(id, commands, flag, value, meaning) {COMMAND_##commands, flag, value, meaning},
#include "tools/ctxsan/commands/flags.def"
#undef FLAG
};

/* What getopt_long returns for the first row of each table. */
enum {
    FIRST_FLAG = 256,
    FIRST_OPTION = FIRST_FLAG + FLAG_COUNT
};

void request_init(struct request *request) {
    static char *none[] = {NULL};
    *request = (struct request){.operands = none,
                                .rank = UNKNOWN,
                                .pid = UNKNOWN,
                                .context = UNKNOWN,
                                .fail_on = SEVERITY_ERROR};
    options_init(&request->options);
}

bool request_read_environment(struct request *request) {
    static const enum option_id wanted[] = {OPTION_DIR, OPTION_SUPPRESSIONS};
    for (size_t i = 0; i < COUNT_OF(wanted); i++) {
        const char *value = getenv(option_table[wanted[i]].variable);
        char complaint[OPTION_COMPLAINT_SIZE];
        if (value && !options_set(&request->options, wanted[i], value, complaint))
            return complain("%s", complaint);
    }
    return true;
}

/* `choices` is a list as the complaint shows it. Returns the value's place in it, or -1. */
static int parse_choice(enum flag_id id, const char *value, const char *choices) {
    const char *choice = choices;
    for (int index = 0; *choice; index++) {
        size_t length = strcspn(choice, ",");
        if (length == strlen(value) && !strncasecmp(choice, value, length))
            return index;
        choice += length + strspn(choice + length, ", ");
    }
    complain("--%s: \"%s\" is not one of %s", flags[id].flag, value, choices);
    return -1;
}

static bool parse_number(enum flag_id id, const char *value, long *number) {
    const char *digits = value + (*value == '#'); /* as reports print a context's number */
    char *end;
    errno = 0;
    *number = strtol(digits, &end, 10);
    return (end > digits && !*end && !errno && *number >= 0) ||
           complain("--%s: \"%s\" is not a whole number", flags[id].flag, value);
}

static bool set_option(struct request *request, enum option_id id, const char *value) {
    char complaint[OPTION_COMPLAINT_SIZE];
    return options_set(&request->options, id, value, complaint) ||
           complain("--%s: %s", option_table[id].flag, complaint);
}

static bool set_flag(struct request *request, enum flag_id id, const char *value) {
    int choice = 0;
    switch (id) {
    case FLAG_FORMAT:
        choice = parse_choice(id, value, "text, json, html, trace, sarif");
        request->format = choice;
        break;
    case FLAG_STATUS_FORMAT:
        choice = parse_choice(id, value, "text, json");
        request->format = choice;
        break;
    case FLAG_FAIL_ON:
        choice = parse_choice(id, value, "note, warning, error, never");
        request->fail_on = SEVERITY_NOTE + choice;
        break;
    case FLAG_COLOR:
        choice = parse_choice(id, value, "auto, always, never");
        request->colour = choice;
        break;
    case FLAG_GEN_SUPPRESSIONS:
        request->format = FORMAT_SUPPRESSIONS;
        break;
    case FLAG_OUTPUT:
        request->output = value;
        break;
    case FLAG_BASELINE:
        request->baseline = value;
        break;
    case FLAG_DEBUG_DIR:
        request->debug_dir = value;
        break;
    case FLAG_RUN:
        request->run = value;
        break;
    case FLAG_LABEL:
        request->label = value;
        break;
    case FLAG_ALLOW_INCOMPLETE:
        request->allow_incomplete = true;
        break;
    case FLAG_REQUIRE_ALL_RANKS:
        request->require_all_ranks = true;
        break;
    case FLAG_FINDINGS_ONLY:
        request->findings_only = true;
        break;
    case FLAG_BY_LABEL:
        request->by_label = true;
        break;
    case FLAG_WATCH:
        request->watch = true;
        break;
    case FLAG_NOTES:
        request->notes = true;
        break;
    case FLAG_FULL_STACKS:
        request->full_stacks = true;
        break;
    case FLAG_ALL_RUNS:
        request->all_runs = true;
        break;
    case FLAG_LIST_RUNS:
        request->list_runs = true;
        break;
    case FLAG_FOLLOW:
        request->follow = true;
        break;
    case FLAG_SUPPRESSIONS:
        if (request->suppression_count == MAX_SUPPRESSION_FILES)
            return complain("--suppressions: more than %d files", MAX_SUPPRESSION_FILES);
        request->suppressions[request->suppression_count++] = value;
        break;
    case FLAG_DIR:
        return set_option(request, OPTION_DIR, value);
    case FLAG_CHECKS:
        return set_option(request, OPTION_CHECKS, value);
    case FLAG_RANK:
        return parse_number(id, value, &request->rank);
    case FLAG_PID:
        return parse_number(id, value, &request->pid);
    case FLAG_CONTEXT:
        return parse_number(id, value, &request->context);
    case FLAG_COUNT:
        break;
    }
    return choice >= 0;
}

/* A variable holds one value, so a flag that is given again must not silently drop the first. */
static bool export_option(enum option_id id, const char *value, bool again) {
    const struct option_info *option = &option_table[id];
    if (again && id == OPTION_SUPPRESSIONS)
        return complain(
            "--suppressions: `run` takes one file; join them, or give them to `report`");
    if (again && option->value && !strcmp(option->value, "LIST"))
        value = pool_format("%s,%s", getenv(option->variable), value);
    setenv(option->variable, value, true);
    return true;
}

static void list_long_options(struct option *list, enum command command) {
    *list++ = (struct option){"help", no_argument, NULL, 'h'};
    for (int id = 0; id < FLAG_COUNT; id++)
        if (flags[id].commands & command)
            *list++ =
                (struct option){flags[id].flag, flags[id].value != NULL, NULL, FIRST_FLAG + id};
    for (int id = 0; id < OPTION_COUNT && command == COMMAND_RUN; id++)
        *list++ = (struct option){option_table[id].flag,
                                  option_table[id].value ? required_argument : optional_argument,
                                  NULL, FIRST_OPTION + id};
}

static enum format format_by_name(const char *path) {
    static const struct {
        const char *pattern;
        enum format format;
    } names[] = {{"trace.json", FORMAT_TRACE},   {"*.trace.json", FORMAT_TRACE},
                 {"*.sarif.json", FORMAT_SARIF}, {"*.sarif", FORMAT_SARIF},
                 {"*.json", FORMAT_JSON},        {"*.html", FORMAT_HTML},
                 {"*.htm", FORMAT_HTML}};
    for (size_t i = 0; path && i < COUNT_OF(names); i++)
        if (!fnmatch(names[i].pattern, path_base(path), FNM_CASEFOLD))
            return names[i].format;
    return FORMAT_TEXT;
}

static bool check_combination(const struct request *request) {
    if (request->run && request->all_runs)
        return complain("--run and --all-runs exclude each other");
    if (request->context != UNKNOWN && request->format > FORMAT_JSON)
        return complain("--context is written as text or json");
    if (request->list_runs && (request->format != FORMAT_TEXT || request->output))
        return complain("--list-runs prints text on standard output");
    if (request->follow && request->format != FORMAT_TEXT && !request->output)
        return complain("--follow prints text; give -o FILE for the final report");
    return true;
}

bool flags_parse(struct request *request, enum command command, int count, char **arguments) {
    struct option list[FLAG_COUNT + OPTION_COUNT + 2] = {{0}};
    list_long_options(list, command);
    /* `run` stops at the program, whose flags are its own. */
    const char *letters = command == COMMAND_RUN      ? "+:ho:"
                          : command == COMMAND_REPORT ? ":ho:"
                                                      : ":h";
    bool format_given = false, given[OPTION_COUNT] = {0};
    optind = 0;
    for (int code; (code = getopt_long(count, arguments, letters, list, NULL)) != -1;) {
        const char *value = optarg ? optarg : "on";
        if (code == 'o')
            code = FIRST_FLAG + FLAG_OUTPUT;
        if (code == 'h') {
            request->help = true;
        } else if (code >= FIRST_OPTION) {
            enum option_id id = code - FIRST_OPTION;
            if (!set_option(request, id, value) || !export_option(id, value, given[id]))
                return false;
            given[id] = true;
        } else if (code >= FIRST_FLAG) {
            if (!set_flag(request, code - FIRST_FLAG, value))
                return false;
            format_given |=
                code == FIRST_FLAG + FLAG_FORMAT || code == FIRST_FLAG + FLAG_GEN_SUPPRESSIONS;
        } else {
            bool letter = optopt > 0 && optopt < FIRST_FLAG;
            return complain("%s %s; see `ctxsan %s --help`",
                            letter ? pool_format("-%c", optopt) : arguments[optind - 1],
                            code == ':' ? "needs a value" : "is not a flag here", arguments[0]);
        }
    }
    request->operands = arguments + optind;
    if (!format_given && request->output)
        request->format = format_by_name(request->output);
    return check_combination(request);
}

static void print_flag(const struct printer *out, const char *flag, const char *value,
                       const char *meaning) {
    print_padded(out, STYLE_BOLD, pool_format("  --%s %s", flag, value ? value : ""), 24);
    print_line(out, STYLE_PLAIN, "%s", meaning);
}

void flags_print(const struct printer *out, enum command command) {
    for (int id = 0; id < FLAG_COUNT; id++)
        if (flags[id].commands & command)
            print_flag(out, flags[id].flag, flags[id].value, flags[id].meaning);
    if (command != COMMAND_RUN)
        return;
    print_newline(out);
    print_line(out, STYLE_PLAIN,
               "Each of these sets a variable, which also works with LD_PRELOAD:");
    for (const struct option_info *row = option_table; row < option_table + OPTION_COUNT; row++) {
        print_flag(out, row->flag, row->value, row->meaning);
        print_line(out, STYLE_DIM, "%24s%s; default: %s", "", row->variable, row->fallback);
    }
}
