/* SARIF, as its schema and GitHub's code scanning want it. */
#include "tests/viewer/shell.h"

SHELL_SUITE(sarif);

#define HOSTILE_LOG "\"$ROOT/tests/viewer/hostile-log.sh\" >a.jsonl"
#define KILLED "\"$SAMPLES/faults/suspects.jsonl\""
#define SARIF(log, filter) "ctxsan report --format sarif " log " | jq -rc '.runs[0] | " filter "'"
#define LINES "[.threadFlows[0].locations[].location.physicalLocation.region.startLine]"

Test(sarif, is_valid) {
    if (shell("test -e \"$ROOT/.deps/sarif/installed\"").status)
        cr_skip_test("skipped: no SARIF schema; `make setup-viewer` gets it");
    given(HOSTILE_LOG
          "; build app \"$PROGRAMS/leaks.c\"; ctxsan run -o native.sarif ./app; "
          "ctxsan report -o hostile.sarif a.jsonl; mkdir none; ctxsan report -o none.sarif none; "
          "ctxsan report -o killed.sarif " KILLED "; "
          "ctxsan report -o old.sarif --baseline \"$SAMPLES/v1/baseline.json\" \"$LOG\"");
    expect_exactly(
        "cd \"$ROOT/.deps/sarif\"; for name in native hostile none killed old; do bin/python -W "
        "ignore "
        "-m jsonschema -i \"$OLDPWD/$name.sarif\" kit/sarif_kit/schema/sarif-2.1.0.json; echo $?; "
        "done | xargs",
        "0 0 0 0 0");
}

Test(sarif, points_into_the_checkout) {
    given("mkdir 'my src'; cp \"$PROGRAMS/leaks.c\" 'my src'; build app 'my src/leaks.c'; "
          "ctxsan run -o out.sarif ./app; test $? = 1");
    expect_exactly("jq -c --argjson line $(line_of leak 'my src/leaks.c') '.runs[0].results[0] | "
                   "[.ruleId, .level, .occurrenceCount, (.locations[0].physicalLocation | "
                   ".artifactLocation.uri, .region.startLine == $line)]' out.sarif",
                   "[\"context-leak\",\"error\",3,\"my%20src/leaks.c\",true]");
    expect_exactly(
        "cd /; ctxsan report --format sarif \"$LOG\" | jq -r '.runs[0].originalUriBaseIds[].uri'",
        "file:///");
}

Test(sarif, every_location_has_a_file_and_a_line) {
    given("edit 'if .type == \"finding\" then .events = [] else . end' >bare.jsonl; "
          "edit 'if .type == \"finding\" then .events[].stack = 2 else . end' >stripped.jsonl; "
          "edit 'select(.type != \"stack\")' >stackless.jsonl");
    expect_exactly("for log in *.jsonl; do " SARIF(
                       "$log", "[.results[] | .locations[0], .relatedLocations[], "
                               ".codeFlows[]?.threadFlows[].locations[].location | "
                               ".physicalLocation | .artifactLocation.uri and .region.startLine] | "
                               "unique") "; done | xargs",
                   "[true] [true] [true]");
    expect_output(SARIF("stripped.jsonl", ".results[0].message.text"), 0,
                  "No source line is known, only libengine.so+0x9900");
}

Test(sarif, every_rule_is_described) {
    expect_exactly(SARIF("\"$LOG\"", "[.tool.driver.rules[] | (.fullDescription.text | length > 0 "
                                     "and length <= 1024) and .help.markdown] | unique"),
                   "[true]");
    expect_output(SARIF("\"$LOG\"", ".tool.driver.rules[] | select(.id == \"no-context\") | "
                                    ".fullDescription.text"),
                  0, "belongs to a thread");
    expect_absent("```", "\n");
}

/* The values are those that the tests of GitHub's upload action expect for these texts. */
Test(sarif, the_line_hash_is_githubs) {
    given(
        "hash() { edit \"(.frames[]? | select(.line == 23)) |= {function, file: \\\"$PWD/a.py\\\", "
        "line: $1}\" >a.jsonl; " SARIF(
            "a.jsonl",
            ".results[0].partialFingerprints.primaryLocationLineHash") "; }; "
                                                                       "printf ' hello; "
                                                                       "\\t\\r\\nworld!!!"
                                                                       "\\r\\n\\n\\r  "
                                                                       "\\t\\tGreetings\\r "
                                                                       "End\\r\\n' >a.py; "
                                                                       "{ hash 1; hash 5; yes "
                                                                       "'Lorem ipsum dolor sit "
                                                                       "amet.' | head -n 10 >a.py; "
                                                                       "hash 4; hash 7; "
                                                                       "rm a.py; hash 1; } "
                                                                       ">hashes");
    expect_exactly("head -n 4 hashes | xargs", "e9496ae3ebfced30:1 b3edc88f2938467e:1 "
                                               "a7f2ff13bc495cf2:4 a7f2ff1481e87703:1");
    given("test \"$(tail -n 1 hashes)\" = \"$(query '.findings[0].fingerprint' a.jsonl):1\"");
}

Test(sarif, the_story_is_a_code_flow_in_order_of_time) {
    expect_exactly(SARIF("\"$LOG\"", ".results[0].codeFlows[] | " LINES), "[18,27,23]");
    expect_output(SARIF("\"$LOG\"", ".results[0].codeFlows[0].threadFlows[0].locations[1]"), 0,
                  "made current by cuCtxSetCurrent", "reused");
}

Test(sarif, no_suspect_is_blamed_alone) {
    expect_exactly(SARIF(KILLED, ".results[0] | .locations[0].physicalLocation.region.startLine, "
                                 "(.codeFlows[] | " LINES ")"),
                   "40\n[10,40]\n[20,40]\n[30,40]");
}

Test(sarif, details_remarks_and_labels_are_told) {
    expect_output(SARIF(KILLED, ".results[0] | .message.text, .properties, .relatedLocations[]"), 0,
                  "during \"step 7\"", "\"error\":\"CUDA_ERROR_ILLEGAL_ADDRESS\"", "a remark",
                  "a detail", "scatter<<<4, 8>>> on stream 0x7700, 20 times");
}
