/* The small pure parts, called directly. */
#include "lib/common/suppressions.h"
#include "tools/ctxsan/symbols/names.h"
#include "tools/ctxsan/util/files.h"
#include "tools/ctxsan/util/map.h"
#include "tools/ctxsan/util/unicode.h"

#include <criterion/criterion.h>
#include <string.h>

TestSuite(units, .fini = pool_release);

Test(units, patterns_match_whole_names_and_path_tails) {
    static const struct {
        const char *pattern, *name;
        bool matches;
    } cases[] = {
        {"open", "open", true},
        {"open", "open_client", false},
        {"open*", "open_client", true},
        {"*a*b", "aXbXab", true},
        {"*a*b", "aXbXa", false},
        {"src/app.c", "/home/me/src/app.c", true},
        {"pp.c", "/src/app.c", false},
        {"operator[]", "operator[]", true},
        {"operator\\*", "operator*", true},
        {"operator\\*", "operator+", false},
        {"a\\", "a\\", true},
        {"*", "", true},
        {"*", NULL, false},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct suppression rule = {CHECK_CONTEXT_LEAK, cases[i].pattern, 1};
        cr_expect_eq(suppression_matches(&rule, CHECK_CONTEXT_LEAK, cases[i].name),
                     cases[i].matches, "case %zu", i);
        cr_expect_not(suppression_matches(&rule, CHECK_NO_CONTEXT, cases[i].name));
    }
}

Test(units, suppression_files_are_read_as_people_save_them) {
    char text[] = "\xEF\xBB\xBF# comment\r\n\r\n  Context-Leak :\tns::f{closure#0}  # why \r\n"
                  "no colon\rnonsense:x\nno-context: \n*:app.c:41";
    static const struct {
        const char *pattern;
        unsigned line;
        enum check check;
    } expected[] = {{"ns::f{closure#0}", 3, CHECK_CONTEXT_LEAK},
                    {.line = 4},
                    {.line = 5},
                    {.line = 6},
                    {"app.c:41", 7, CHECK_COUNT}};
    struct suppression_reader reader;
    struct suppression rule;
    const char *problem;
    suppression_reader_init(&reader, text, strlen(text));
    for (size_t i = 0; i < COUNT_OF(expected); i++) {
        cr_assert_eq(suppression_read(&reader, &rule, &problem),
                     expected[i].pattern ? SUPPRESSION_FOUND : SUPPRESSION_BAD);
        cr_expect_eq(rule.line, expected[i].line);
        if (expected[i].pattern)
            cr_expect(rule.check == expected[i].check &&
                      !strcmp(rule.pattern, expected[i].pattern));
    }
    cr_expect_eq(suppression_read(&reader, &rule, &problem), SUPPRESSION_END);
}

Test(units, paths_are_joined_and_tidied) {
    static const char *const cases[][3] = {
        {"/a/b", "../c/./d", "/a/c/d"}, {"/a", "/x//y/", "/x/y"},  {NULL, "./f.c", "f.c"},
        {"a", "../../b", "../b"},       {"..", "../b", "../../b"}, {"/a", "..", "/"},
        {"/a", "..b/.c", "/a/..b/.c"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        cr_expect(!strcmp(path_join(cases[i][0], cases[i][1]), cases[i][2]), "case %zu", i);
}

Test(units, invalid_utf8_is_read_byte_by_byte) {
    static const char *const invalid[] = {"\x80",         "\xC0\x80",         "\xE2\x82",
                                          "\xED\xA0\x80", "\xF4\x90\x80\x80", "\xFF"};
    for (size_t i = 0; i < COUNT_OF(invalid); i++) {
        const char *text = invalid[i];
        cr_expect_eq(unicode_next(&text), (uint32_t)RAW_BYTE_BASE + (unsigned char)*invalid[i]);
        cr_expect_eq(text, invalid[i] + 1);
    }
    const char *text = "\xF0\xA0\xAE\xB7";
    cr_expect_eq(unicode_next(&text), 0x20BB7);
    cr_expect(!strcmp(unicode_to_path("caf\xEE\xBF\xA9 \xC3\xA9"), "caf\xE9 \xC3\xA9"));
}

Test(units, ids_are_found_in_any_order) {
    static int64_t ids[] = {5, 1, 900, 2, -1, 4};
    struct id_table table = {0};
    for (size_t i = 0; i < COUNT_OF(ids); i++)
        id_table_add(&table, ids[i], &ids[i]);
    for (size_t i = 0; i < COUNT_OF(ids); i++)
        cr_expect_eq(id_table_find(&table, ids[i]), &ids[i]);
    cr_expect_null(id_table_find(&table, 3));
}

Test(units, long_names_lose_what_tells_least) {
    static const char clamp[] =
        "at::native::elementwise<4, at::native::(anonymous namespace)::clamp(at::Iterator&, "
        "c10::Scalar)::{lambda()#1}::operator()() const::{lambda(float)#1}, std::array<char*, 2ul> "
        ">";
    static const struct {
        const char *name;
        size_t width;
        const char *shortened;
    } cases[] = {
        {"a::b<c::d>", 10, "a::b<c::d>"},
        {clamp, 60, "elementwise<4, clamp(...), array<char*, 2ul>>"},
        {clamp, 40, "elementwise<4, clamp(...), array<...>>"},
        {clamp, 5, "elementwise<...>"},
        {"media::Decoder<std::pair<int, int> >::operator<<", 5, "Decoder<...>::operator<<"},
        {"f<(g<", 1, "f<...>"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        cr_expect_str_eq(short_name(cases[i].name, cases[i].width), cases[i].shortened);
    cr_expect_str_eq(bare_name("a::B<c::D>::open<int>"), "open");
    cr_expect_str_eq(readable_text("_Z1fv, MY_Z1fv, _Zero and _ZN1a1bEi."),
                     "f, MY_Z1fv, _Zero and a::b.");
}
