/* Logs as they come: whole, cut short, damaged, foreign, and several runs in one folder. */
#include "tests/viewer/shell.h"

SHELL_SUITE(reading);

Test(reading, version_1_still_gives_its_report) {
    expect_exactly("ctxsan report \"$LOG\" | diff - \"$SAMPLES/v1/train.txt\"", "");
}

Test(reading, saved_by_any_editor) {
    expect_exactly(
        "{ printf '\\xef\\xbb\\xbf\\r\\n'; sed 's/^/ /; s/$/ \\t\\r\\n\\r/' \"$LOG\"; } "
        "| head -c -4 >'лог 1.jsonl'; ctxsan report . | diff - \"$SAMPLES/v1/train.txt\"",
        "");
}

Test(reading, from_a_pipe) {
    expect_exactly("ctxsan report <(cat \"$LOG\") | diff - \"$SAMPLES/v1/train.txt\"", "");
}

Test(reading, unknown_records_and_fields_are_skipped) {
    expect_exactly("edit '(.later = {a: [1]}), {type: \"novelty\"}' >a.jsonl; "
                   "ctxsan report . | diff - \"$SAMPLES/v1/train.txt\"",
                   "");
}

Test(reading, cut_short) {
    given("head -n -2 \"$LOG\" | head -c -20 >a.jsonl");
    expect_output("ctxsan report .", 1, "cut short at ./a.jsonl:", "error[destroy-while-current]",
                  "note[context-leak]", "the log is incomplete");
    expect_exactly("query '.processes[0].complete' .", "false");
    expect_output("printf '\\n{\"type\":\"ended\",\"signal\":9}\\n' >>a.jsonl; ctxsan report .", 1,
                  "cut short", "killed by signal 9");
}

Test(reading, cut_anywhere_is_never_bad_input) {
    expect_exactly("for size in $(seq 400 97 $(stat -c %s \"$LOG\")); do head -c $size \"$LOG\" "
                   ">a.jsonl; ctxsan report . >/dev/null; echo $?; done | sort -u | xargs",
                   "0 1 3");
}

Test(reading, a_bad_line_is_named_and_the_rest_is_kept) {
    expect_output("sed '3i {\"type\": oops}\\nplain words\\n{\"id\":1}' \"$LOG\" >a.jsonl; ctxsan "
                  "report a.jsonl",
                  2, "a.jsonl:3: not valid JSON", "a.jsonl:4: not a JSON object",
                  "a.jsonl:5: the record has no type", "error[destroy-while-current]");
    expect_output("sed '$s/}/,}/' \"$LOG\" >a.jsonl; ctxsan report .", 2, "not valid JSON");
    expect_output("cat \"$LOG\" \"$LOG\" >a.jsonl; ctxsan report a.jsonl", 2, "a second header");
}

Test(reading, limits_refuse_at_once) {
    expect_output("ctxsan report <(head -1 \"$LOG\"; tr '\\0' x </dev/zero 2>&-)", 2,
                  ":2: the line is longer than 4 MiB");
    expect_output("{ head -1 \"$LOG\"; printf '[%.0s' {1..5000}; } >a.jsonl; ctxsan report a.jsonl",
                  2, "a.jsonl:2: nested deeper than 16");
    expect_output("edit '.note = \"\\\"[[[[[[[[[[[[[[[[[[[[\"' >a.jsonl; ctxsan report a.jsonl", 1,
                  "2 errors");
}

Test(reading, foreign_and_newer_files_are_refused_by_name) {
    expect_output("echo '{\"a\": 1}' >other.jsonl; ctxsan report other.jsonl", 2,
                  "other.jsonl: not a ctxsan log");
    expect_output("cp \"$LOG\" .; ctxsan report .", 1, "skipped ./other.jsonl", "2 errors");
    expect_output("ctxsan report /bin/sh", 2, "/bin/sh: not a ctxsan log");
    expect_output("iconv -t UTF-16 \"$LOG\" >wide; ctxsan report wide", 2, "wide", "UTF-16");
    expect_output("tr '\\n' '\\r' <\"$LOG\" >mac; ctxsan report mac", 2, "lines end in CR");
    expect_output(": >empty; ctxsan report empty", 2, "empty: it is empty");
    expect_output("sed '1s/\"version\":1/\"version\":99/' \"$LOG\" >new.jsonl; ctxsan report .", 2,
                  "new.jsonl: log version 99 is from a newer ctxsan");
}

Test(reading, a_compressed_log_is_refused_with_the_way_to_unpack_it) {
    expect_output("gzip <\"$LOG\" >a.jsonl; ctxsan report a.jsonl", 2, "gzip", "gunzip");
    expect_output("mv a.jsonl ctxsan-a.jsonl.gz; ctxsan report .", 3, "skipped", "gzip");
    expect_output("tar cf logs -C \"$SAMPLES\" v1; ctxsan report logs", 2, "a tar archive");
    expect_output("iconv -t UTF-32 \"$LOG\" >wide; ctxsan report wide", 2, "UTF-32");
    expect_output("iconv -t UTF-16BE \"$LOG\" >wide; ctxsan report wide", 2, "UTF-16");
    expect_output("printf '\\x28\\xb5\\x2f\\xfd\\x24' >z; ctxsan report z", 2, "zstd");
    expect_output("printf '\\xfd7zXZ\\0' >x; ctxsan report x", 2, "with xz");
    expect_output("printf BZh91AY >b; ctxsan report b", 2, "bzip2");
}

Test(reading, files_beside_a_log_are_passed_over) {
    given("cp \"$LOG\" ctxsan-a.b-1.jsonl; echo x | tee ctxsan-a.b-1.{status,core.1}");
    expect_exactly("ctxsan report . 2>&1 >/dev/null; ctxsan report ./* 2>&1 >/dev/null; echo $?",
                   "1");
}

Test(reading, saw_nothing_is_not_clean) {
    expect_output("ctxsan report", 3, "found no log in ctxsan-reports", "no process called CUDA");
    expect_output("ctxsan report .", 3, "found no log in .", "no process called CUDA");
    expect_output("ctxsan report misspelt", 2, "misspelt: No such file");
}

Test(reading, runs_never_mix) {
    given("cp \"$LOG\" z.jsonl; "
          "edit 'if .format then .run = \"later\" | .start_sec += 60 else . end' >a.jsonl");
    expect_exactly("query '[.run, (.processes | length)]' .", "[\"later\",1]");
    expect_exactly("query '[.run, (.processes | length)]' --run nightly .", "[\"nightly\",1]");
    expect_exactly("query '[.run, (.processes | length)]' --all-runs .", "[null,2]");
    expect_exactly("query '.processes | length' a.jsonl z.jsonl ./a.jsonl", "2");
    expect_output("CTXSAN_DIR=. ctxsan report --list-runs", 0, "nightly  2025-10-09 08:53:20 UTC",
                  "later ", "python train.py");
    expect_output("ctxsan report --list-runs --format json .", 2, "prints text");
    expect_output("ctxsan report --run other .", 2, "--list-runs");
}

Test(reading, the_ending_sets_a_leaks_severity) {
#define LEAK " >a.jsonl; query '.findings[] | select(.check == \"context-leak\").severity' ."
    expect_exactly("head -n -1 \"$LOG\"" LEAK, "error");
    expect_exactly("grep -v '\"type\":\"exit' \"$LOG\"" LEAK, "error");
    expect_exactly("head -n -2 \"$LOG\"" LEAK, "warning");
    expect_exactly("sed '$s/\"status\":0/\"signal\":11/' \"$LOG\"" LEAK, "note");
    expect_exactly("edit 'if .format then .checks[\"context-leak\"] = \"off\" else . end'" LEAK,
                   "");
    expect_exactly("query '.findings[0].check' --checks destroy-while-current=note \"$LOG\"",
                   "context-leak");
}

Test(reading, a_reset_clears_references) {
#define KEPT \
    " >a.jsonl; query '.findings[] | select(.check == \"primary-leak\") | [.severity, .count]' ."
    expect_exactly("sed '/\"reference\":1/p' \"$LOG\"" KEPT, "[\"warning\",2]");
    expect_exactly("sed '/\"reference\":1/{p;p;s/\"retain\"/\"reset\"/;p;s/\"reset\"/\"retain\"/}' "
                   "\"$LOG\"" KEPT,
                   "[\"note\",1]");
}

Test(reading, the_report_admits_what_it_lacks) {
    given("edit 'if .supported then .supported = false | .version = \"3.8.2\" "
          "elif .cupti_context then .cupti_context = null | .cupti_missing = \"two copies\" "
          "else . end' >a.jsonl; cat >>a.jsonl <<EOF\n"
          "{\"type\":\"gap\",\"name\":\"cuCtxNovel\",\"version\":14000}\n"
          "{\"type\":\"lost\",\"what\":\"trace\",\"reason\":\"size limit\",\"count\":1}\n"
          "{\"type\":\"lost\",\"what\":\"trace\",\"reason\":\"size limit\",\"count\":70}\nEOF");
    expect_output("ctxsan report --notes .", 1, "Python 3.8.2 is not supported", "two copies",
                  "driver ID 2", "cuCtxNovel", "70 trace records were dropped (size limit)");
    expect_absent("CUPTI context", "the log is incomplete");
    expect_output("sed -i 's/\"what\":\"trace/\"what\":\"records/' a.jsonl; ctxsan report .", 1,
                  "70 records were dropped", "the log is incomplete", "note[context-leak]");
}

Test(reading, progress_shows_only_on_a_terminal) {
    given("python3 \"$ROOT/tests/bench/viewer_logs.py\" . 150000");
    expect_output("on_terminal ctxsan report .", 0, "reading logs,  50%");
    expect_output("ctxsan report .", 1, "error[");
    expect_absent("reading logs");
}
