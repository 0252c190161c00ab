/* Gating a build: --fail-on, baselines and suppressions. */
#include "tests/viewer/shell.h"

#include <stdlib.h>

SHELL_SUITE(ci);

#define FIRST_BUILD "cp \"$PROGRAMS/leaks.c\" app.c && build app app.c"

Test(ci, fail_on) {
    expect_exactly("for level in note warning ERROR never; do ctxsan report --fail-on $level "
                   "--checks destroy-while-current=warning,context-leak=off \"$LOG\" >/dev/null; "
                   "echo $?; done | xargs",
                   "1 1 0 0");
}

Test(ci, fail_then_baseline_then_only_the_new_fault) {
    given(FIRST_BUILD);
    expect_output("ctxsan run -o known.json ./app", 1, "1 error");
    expect_output("ctxsan run --baseline known.json ./app", 0, "0 errors",
                  "1 more in the baseline");

    expect_output("ctxsan run --baseline <(cat known.json) ./app", 0, "1 more in the baseline");

    given("sed -i '1i\\\\n\\n' app.c && build renamed app.c -O2");
    expect_output("ctxsan run --baseline known.json ./renamed", 0, "1 more in the baseline");
    expect_exactly(
        "query '.findings[].fingerprint' | diff - <(jq -r '.findings[].fingerprint' known.json)",
        "");

    /* The same check in the same function, and above the old fault. */
    given("sed -i 's|/. room for another fault ./|cuCtxCreate(\\&context, NULL, 0, 1); "
          "cuCtxPopCurrent(NULL);|' app.c && build app app.c");
    expect_output("ctxsan run --baseline known.json ./app", 1, "1 error,", "NULL, 0, 1)");
    expect_absent("/* leak */");
    expect_exactly("query '[.findings[].new]' --baseline known.json", "[true,false]");

    given("sed -i 's/client < 3/client < 0/' app.c && build app app.c");
    expect_output("ctxsan run --baseline known.json ./app", 0, "1 fixed since");
}

Test(ci, a_baselines_note_does_not_excuse_an_error) {
    expect_output("ctxsan report --checks context-leak=note -o known.json \"$LOG\" 2>/dev/null; "
                  "ctxsan report --baseline known.json \"$LOG\"",
                  1, "error[context-leak]", "1 error,");
}

Test(ci, version_1_baseline_and_suppressions_still_work) {
    expect_output("ctxsan report --fail-on note --baseline \"$SAMPLES/v1/baseline.json\" \"$LOG\"",
                  0, "3 more in the baseline, 0 fixed");
    expect_exactly("query '[.findings[].fingerprint]' \"$LOG\" | "
                   "diff - <(jq -c '[.findings[].fingerprint]' \"$SAMPLES/v1/baseline.json\")",
                   "");
    expect_output("ctxsan report --suppressions \"$SAMPLES/v1/known.supp\" \"$LOG\"", 0,
                  "2 times  destroy-while-current:decoder.py", "unused   *:libnothing.so*",
                  "2 suppressed");
}

Test(ci, version_2_logs_baseline_and_suppressions_still_work) {
    given("cp \"$SAMPLES\"/v2/* .");
    expect_exactly(
        "for name in serve embedding; do ctxsan report $name.jsonl | diff - $name.txt; done", "");
    expect_exactly("query '[.findings[].fingerprint]' serve.jsonl embedding.jsonl | "
                   "diff - <(jq -c '[.findings[].fingerprint]' baseline.json)",
                   "");
    expect_output("ctxsan report --fail-on note --baseline baseline.json *.jsonl", 0,
                  "7 more in the baseline, 0 fixed");
    expect_output("ctxsan report --suppressions known.supp *.jsonl", 1, "1 error,", "3 suppressed");
}

Test(ci, a_rule_for_one_suspect_does_not_hide_the_others) {
    given("log_killed 2 >a.jsonl; echo context-killed:train.py:1 >rules");
    expect_output("ctxsan report --suppressions rules .", 1, "error[context-killed]");
    expect_output("echo context-killed:train.py:2 >>rules; ctxsan report --suppressions rules .", 0,
                  "1 suppressed");
}

Test(ci, a_suppressed_fault_is_not_fixed) {
    expect_exactly("query '[.summary.fixed, .summary.in_baseline, .suppressed[].new]' --baseline "
                   "\"$SAMPLES/v1/baseline.json\" "
                   "--suppressions \"$SAMPLES/v1/known.supp\" \"$LOG\"",
                   "[0,1,false,false]");
}

Test(ci, a_baseline_saved_on_windows) {
    expect_output("sed '1s/^/\\xef\\xbb\\xbf/; s/$/\\r/' \"$SAMPLES/v1/baseline.json\" >b.json; "
                  "ctxsan report --baseline b.json \"$LOG\"",
                  0, "3 more in the baseline");
}

Test(ci, a_bad_baseline_is_named) {
    expect_output("ctxsan report --baseline gone.json \"$LOG\"", 2, "gone.json: cannot read");
    expect_output("ctxsan report --baseline \"$LOG\" \"$LOG\"", 2, "train.jsonl: not a baseline");
    expect_output("echo '{\"version\": 2}' >b.json; ctxsan report --baseline b.json \"$LOG\"", 2,
                  "b.json: baseline version 2 is from a newer ctxsan");
}

Test(ci, compressed_suppressions_are_called_so) {
    expect_output("echo '*:main' | gzip >rules; ctxsan report --suppressions rules \"$LOG\"", 2,
                  "rules: cannot read suppressions: it is compressed with gzip");
    expect_absent("UTF-8");
}

Test(ci, a_baseline_that_is_not_json_says_why) {
    static const char *const cases[][2] = {
        {"sed '40i <<<<<<< HEAD'", "line 40 is not valid JSON"},
        {"iconv -t UTF-16", "not UTF-16"},
        {"gzip", "compressed with gzip"},
        {"head -c 0", "it is empty"},
        {"jq .findings", "not a JSON object"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        setenv("CHANGE", cases[i][0], true);
        expect_output("eval \"$CHANGE\" <\"$SAMPLES/v1/baseline.json\" >b.json; ctxsan report "
                      "--baseline b.json \"$LOG\"",
                      2, "b.json: not a baseline", cases[i][1]);
    }
}

Test(ci, rules_match_library_function_file_and_line) {
    given(FIRST_BUILD " && ! ctxsan run ./app");
    expect_exactly(
        "for pattern in app open_client 'ser*' app.c \"$PWD/*.c\" app.c:7 app.c:8 open; do "
        "ctxsan report --suppressions <(echo \"context-leak:$pattern\") >/dev/null; echo $?; "
        "done | xargs",
        "0 0 0 0 0 0 1 1");
}

Test(ci, a_rule_takes_only_the_paths_that_it_matches) {
    given("build libcublas.so \"$PROGRAMS/wrappers.c\" -DAS_LIBRARY -shared -fPIC && "
          "build app \"$PROGRAMS/wrappers.c\" \"$PWD/libcublas.so\" && ! ctxsan run ./app && "
          "echo 'context-leak:wrappers.c:29' >rules");
    expect_exactly("query '[.findings[].count], .suppressions[0].count' --suppressions rules",
                   "[1,1,1,1]\n1");
}

Test(ci, generated_suppressions_silence_the_run) {
    given(FIRST_BUILD " && ! ctxsan run --gen-suppressions -o 'my rules' ./app");
    expect_output("cat 'my rules'", 0, "\ncontext-leak:open_client");
    expect_output("ctxsan run --suppressions 'my rules' ./app", 0, "3 times", "1 suppressed");
    expect_output("ctxsan report", 0, "1 suppressed");
    expect_output("rm 'my rules'; ctxsan report", 1, "my rules cannot be read");
    expect_output(
        "\"$ROOT/tests/viewer/hostile-log.sh\" >a.jsonl; ctxsan report --gen-suppressions . "
        ">rules; CTXSAN_SUPPRESSIONS=rules ctxsan report .",
        0, "2 suppressed");
}

Test(ci, generated_rules_can_follow_an_unfinished_line) {
    expect_output("printf context-leak:partition >rules; export CTXSAN_SUPPRESSIONS=rules; "
                  "ctxsan report --gen-suppressions \"$LOG\" >>rules; ctxsan report \"$LOG\"",
                  0, "2 suppressed");
}

Test(ci, a_bad_rule_is_named_by_file_and_line) {
    given("printf '# fine\\ncontext-leek:f\\nwords\\n' >rules");
    expect_output("ctxsan report --suppressions rules \"$LOG\"", 2, "rules:2: unknown check",
                  "rules:3: expected check:pattern");
    expect_output("ctxsan run --suppressions rules echo started", 2, "rules:2:");
    expect_absent("started");
}

Test(ci, a_generated_rule_holds_in_the_program_where_only_debug_info_names_the_frame) {
    given("build app \"$PROGRAMS/inlined.c\" && ! ctxsan run --gen-suppressions -o rules ./app");
    expect_output("cat rules", 0, "\ndouble-destroy:close_again\n", "\ndouble-destroy:inlined.c:");
    expect_output("ctxsan run --suppressions rules --exitcode 66 --verbosity normal ./app", 0,
                  "2 suppressed");
    expect_absent("error[", "unused");
    expect_output("sed -i '/@/d' rules; ctxsan report", 0, "2 suppressed");
}

Test(ci, a_suppression_file_may_be_as_large_as_the_shim_takes) {
#define MIB_OF_RULES(n) \
    "{ yes '# 16 bytes long' | head -n $((" #n " << 16)); echo '*:*'; } >rules; "
    expect_output(MIB_OF_RULES(2) "ctxsan report --suppressions rules \"$LOG\"", 0, "3 suppressed");
    expect_output(MIB_OF_RULES(16) "ctxsan report --suppressions rules \"$LOG\"", 2,
                  "larger than 16 MiB");
}

Test(ci, a_baseline_too_large_for_memory_is_not_called_invalid) {
    if (shell("ulimit -v 150000; ctxsan --version 2>/dev/null || exit 1").status)
        cr_skip_test("skipped: a sanitised command cannot start with little memory");
    expect_output(
        "{ printf '{\"version\":1,\"findings\":[],\"x\":['; yes 0, | head -n 3000000; "
        "echo '0]}'; } >b.json; ulimit -v 150000; ctxsan report --baseline b.json \"$LOG\"",
        2, "b.json: cannot read the baseline: out of memory");
}
