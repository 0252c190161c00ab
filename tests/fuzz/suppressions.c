/* Any bytes as a suppression file. Patterns must match as the C library's fnmatch would. */
#include "lib/common/suppressions.h"

#include <fnmatch.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static void check_match(const struct suppression *rule, const char *name) {
    bool matches = suppression_matches(rule, rule->check, name);
    bool comparable = !strpbrk(rule->pattern, "?[") && !strchr(name, '/') &&
                      rule->pattern[strlen(rule->pattern) - 1] != '\\';
    if (comparable && matches != !fnmatch(rule->pattern, name, 0))
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *text = calloc(size + 1, 1);
    if (!text)
        return 0;
    memcpy(text, data, size);
    struct suppression_reader reader;
    suppression_reader_init(&reader, text, size);
    struct suppression rule;
    const char *problem, *name = "open_client";
    for (enum suppression_status status;
         (status = suppression_read(&reader, &rule, &problem)) != SUPPRESSION_END;) {
        if (status == SUPPRESSION_BAD ? !problem : !*rule.pattern || rule.check > CHECK_COUNT)
            abort();
        if (status == SUPPRESSION_FOUND) {
            check_match(&rule, name);
            name = rule.pattern;
        }
    }
    free(text);
    return 0;
}
