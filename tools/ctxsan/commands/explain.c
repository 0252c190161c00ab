/* `ctxsan explain`. The texts are Markdown, and together they are docs/checks.md. */
#include "tools/ctxsan/commands/commands.h"

#include "tools/ctxsan/commands/explain_error.h"
#include "tools/ctxsan/report/check_texts.h"
#include "tools/ctxsan/util/embed.h"
#include "tools/ctxsan/util/files.h"
#include "tools/ctxsan/util/status.h"
#include "tools/ctxsan/util/table.h"

#include <string.h>

EMBED(explain_introduction, "tools/ctxsan/commands/explain/introduction.md");

static void list_checks(const struct printer *out) {
    struct table table = {0};
    TABLE_ROW(&table, "check", "at worst", "meaning");
    for (const struct check_info *check = checks; check < checks + CHECK_COUNT; check++)
        TABLE_ROW(&table, check->name, severity_names[check->severity], check->summary);
    table_print(&table, out);
}

static void print_check(const struct printer *out, enum check check) {
    print_line(out, STYLE_BOLD, "%s: %s", checks[check].name, checks[check].summary);
    print_newline(out);
    bool in_code = false;
    for (char *rest = pool_format("%s", check_texts[check]); rest && *rest;) {
        const char *line = strsep(&rest, "\n");
        if (starts_with(line, "```"))
            in_code = !in_code;
        else if (in_code && *line)
            print_line(out, STYLE_PLACE, "    %s", line);
        else
            print_line(out, STYLE_PLAIN, "%s", line);
    }
}

static void print_manual(void) {
    printf("%s\n| check | at worst | meaning |\n|---|---|---|\n", explain_introduction);
    for (const struct check_info *check = checks; check < checks + CHECK_COUNT; check++)
        printf("| [`%s`](#%s) | %s | %s |\n", check->name, check->name,
               severity_names[check->severity], check->summary);
    for (enum check check = 0; check < CHECK_COUNT; check++)
        printf("\n## %s\n\n%s", checks[check].name, check_texts[check]);
}

int command_explain(int count, char **arguments) {
    const struct printer out = printer_for(stdout, COLOUR_AUTO);
    enum check check;
    if (count == 1) {
        list_checks(&out);
    } else if (!strcmp(arguments[1], "--help") || !strcmp(arguments[1], "-h")) {
        print_help("explain");
    } else if (count == 2 && !strcmp(arguments[1], "all")) {
        print_manual();
    } else if (count == 2 && check_from_name(arguments[1], &check)) {
        print_check(&out, check);
    } else if (count > 2 || !explain_error(&out, arguments[1])) {
        complain("\"%s\" is not a check or a CUDA error; `ctxsan explain` lists the checks",
                 arguments[count - 1]);
        return STATUS_BAD_INPUT;
    }
    return STATUS_CLEAN;
}
