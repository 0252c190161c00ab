#include "tools/ctxsan/symbols/names.h"

#include "tools/ctxsan/util/files.h"
#include "tools/ctxsan/util/map.h"

#include <ctype.h>
#include <libiberty/demangle.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_TEMPLATE_DEPTH = 4,
    /* The demangler refuses more than 1024 bytes unless told otherwise, and PyTorch's kernels have
     * longer names. It needs stack in proportion, so there must still be a limit. */
    MAX_SYMBOL = 8192
};

const char *readable_name(const char *symbol) {
    static const char *const suffixes[] = {"@",           ".cold",      ".part.", ".isra.",
                                           ".constprop.", ".lto_priv.", ".llvm."};
    char *name = pool_format("%s", symbol);
    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        char *suffix = strstr(name, suffixes[i]);
        if (suffix && suffix > name)
            *suffix = '\0';
    }
    int limit = strlen(name) <= MAX_SYMBOL ? DMGL_NO_RECURSE_LIMIT : 0;
    char *demangled = cplus_demangle(name, DMGL_AUTO | DMGL_ANSI | limit);
    const char *readable = intern(demangled ? demangled : name);
    free(demangled);
    return readable;
}

static bool is_word(char c) {
    return isalnum((unsigned char)c) || c == '_';
}

/* The length of "operator<<" or its like at `at`, whose brackets open nothing; else 0. */
static size_t operator_length(const char *at) {
    if (!starts_with(at, "operator"))
        return 0;
    const char *symbol = at + strlen("operator");
    size_t length = starts_with(symbol, "()") ? 2 : strspn(symbol, "<>=-");
    return length ? strlen("operator") + length : 0;
}

/* Where the bracket at `at` closes, or the end of the text. */
static const char *closing(const char *at) {
    for (int depth = 0; *at; at++) {
        depth +=
            (*at == '<' || *at == '(' || *at == '{') - (*at == '>' || *at == ')' || *at == '}');
        if (!depth)
            break;
    }
    return at;
}

/* A lambda in a template's arguments is known well enough by the function that it is in. */
static const char *skip_lambda(const char *at) {
    if (!starts_with(at, "::") && !starts_with(at, " const::"))
        return at;
    for (; *at && *at != ',' && *at != '>'; at++)
        if (strchr("<({", *at) && !*(at = closing(at)))
            break;
    return at;
}

/* Never longer than three times `name`, as "()" is kept and "(x)" becomes "(...)". */
static const char *simplify(const char *name, int depth_kept) {
    char *result = pool_alloc(3 * strlen(name) + 5), *end = result;
    int depth = 0;
    for (const char *at = name; *at;) {
        size_t word = operator_length(at);
        if (!word)
            while (is_word(at[word]))
                word++;
        if (word) {
            /* Outside the arguments, a qualifier in CamelCase is taken for a class. */
            const char *next = at + word;
            bool qualifier = starts_with(next, "::") &&
                             (depth || islower((unsigned char)*at) || memchr(at, '_', word));
            if (!qualifier)
                end = mempcpy(end, at, word);
            at = qualifier ? next + 2 : next;
        } else if (*at == '(' || (*at == '<' && depth == depth_kept)) {
            const char *last = closing(at);
            end = stpcpy(end, *at == '<' ? "<...>" : last == at + 1 ? "()" : "(...)");
            at = *last ? last + 1 : last;
            if (depth && *last == ')')
                at = skip_lambda(at);
        } else {
            depth += (*at == '<') - (*at == '>' && depth);
            if (!starts_with(at, " >"))
                *end++ = *at;
            at++;
        }
    }
    return result;
}

static const char *without(const char *text, const char *part) {
    if (!strstr(text, part))
        return text;
    char *result = pool_alloc(strlen(text) + 1), *end = result;
    for (const char *at; (at = strstr(text, part)); text = at + strlen(part))
        end = mempcpy(end, text, (size_t)(at - text));
    memcpy(end, text, strlen(text) + 1);
    return result;
}

const char *short_name(const char *name, size_t width) {
    name = without(name, "(anonymous namespace)::");
    const char *shortest = name;
    for (int depth = MAX_TEMPLATE_DEPTH; depth >= 0 && strlen(shortest) > width; depth--)
        shortest = simplify(name, depth);
    if (strlen(shortest) <= MAX_NAME_WIDTH)
        return shortest;
    int length = MAX_NAME_WIDTH;
    while (length && (shortest[length] & 0xC0) == 0x80) /* not inside a character */
        length--;
    return pool_format("%.*s...", length, shortest);
}

const char *bare_name(const char *name) {
    const char *start = name, *end = name;
    for (const char *at = name; *at; at++) {
        if (strchr("<({", *at) && !*(at = closing(at)))
            break;
        if (is_word(*at) && at != end)
            start = at;
        if (is_word(*at))
            end = at + 1;
    }
    return pool_format("%.*s", (int)(end - start), start);
}

const char *readable_text(const char *text) {
    for (const char *at = text; at && (at = strstr(at, "_Z"));) {
        int before = (int)(at - text), length = 0;
        while (is_word(at[length]))
            length++;
        const char *symbol = pool_format("%.*s", length, at);
        const char *name = before && is_word(at[-1]) ? symbol : readable_name(symbol);
        if (strcmp(name, symbol) != 0) {
            name = short_name(name, NAME_WIDTH);
            text = pool_format("%.*s%s%s", before, text, name, at + length);
        }
        at = text + before + strlen(name);
    }
    return text;
}
