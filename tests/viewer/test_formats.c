/* What each format says of the sample log, and that no name can break out of any. */
#include "tests/viewer/shell.h"

SHELL_SUITE(formats);

#define HOSTILE_LOG "\"$ROOT/tests/viewer/hostile-log.sh\" >a.jsonl"

Test(formats, json_has_the_promised_fields) {
    expect_exactly("query '.processes[0] | [.pid, .host, .rank, .complete]' \"$LOG\"",
                   "[4109,\"node1\",null,true]");
    expect_exactly(
        "query '.processes[0].contexts[2] | [.handle, .kind, .device, .driver_id, .cupti, "
        ".sm_count, .estimated_memory]' \"$LOG\"",
        "[\"0x57f0\",\"green\",0,3,{\"context_id\":3,\"device_id\":0},16,6291456]");
    expect_exactly("query '.findings[0] | [.count, .cause, (.events[1] | .role, .thread, .call, "
                   ".site.line, (.stack | length))]' \"$LOG\"",
                   "[2,0,\"made current\",4113,\"cuCtxSetCurrent\",27,4]");
}

Test(formats, a_context_opened_by_a_pool_thread_gets_the_users_line) {
#define OPENED "query '.processes[0].contexts[0] | [.opened_at.line, .opened_by]' "
    expect_exactly(OPENED "\"$LOG\"", "[12,\"first bind\"]");
    expect_exactly("edit 'select(.stack != 3)' >a.jsonl; " OPENED ".", "[3,\"cuInit\"]");
}

Test(formats, the_users_frame_leads_and_imports_stay_visible) {
    given("edit 'if .id == 3 and .kind then .stack = 1 else . end' >a.jsonl");
    expect_output("ctxsan report .", 1,
                  "      <module>    train.py:3\n"
                  "        via <module> (engine/__init__.py:2)\n"
                  "        via <module> (engine/probe.py:7)\n\n");
    expect_absent("importlib", "libcudart", "threading.py");
    expect_output("ctxsan report --full-stacks .", 1, "importlib", "libcudart.so.13+0x4410",
                  "threading.py:1012");
}

Test(formats, stand_in_ids_never_pass_for_real_ones) {
    given("edit 'if .type == \"cupti\" then .version = 0 elif .cupti_context then "
          ".cupti_context = 7654321 else . end' >a.jsonl");
    expect_output("for format in text html trace sarif; do ctxsan report --format $format .; done; "
                  "ctxsan report --context 2 .",
                  1, "stand-in CUPTI", "driver ID 2");
    expect_absent("7654321", "CUPTI ID 14");
    expect_exactly("query '[.processes[0].contexts[0].cupti.context_id, "
                   ".findings[0].resources[0].cupti_id]' .",
                   "[null,null]");
}

Test(formats, trace_is_on_the_profilers_clock) {
    given("ctxsan report -o run.trace.json \"$LOG\"; test -s run.trace.json");
    /* The run began 699926.25 s after 223 * 7889238 s, and CUPTI's clock is 500 ns behind. */
    expect_output("cat run.trace.json", 0, "\"baseTimeNanoseconds\": 1759300074000000000");
    expect_exactly(
        "jq -c '.traceEvents[] | select(.name == \"cuCtxCreate\") | "
        "[.ph, .pid, .tid, .ts + 0, .dur + 0, .args.context, .args.line]' run.trace.json",
        "[\"X\",4109,4109,699926649999.5,128000,2,18]");
    expect_exactly(
        "jq -c '[.traceEvents[] | select(.cat == \"current\") | .dur + 0, .args.context], "
        "[.traceEvents[] | select(.ph == \"C\").args.contexts], "
        "[.traceEvents[] | select(.id2).ph]' run.trace.json",
        "[200000,2]\n[1,2,1,2]\n[\"b\",\"e\",\"b\",\"e\",\"b\",\"e\"]");
}

#define TRACE_OF_SUSPECTS "ctxsan report --format trace \"$SAMPLES/faults/suspects.jsonl\" | "

Test(formats, trace_plots_memory_by_library) {
    expect_exactly(TRACE_OF_SUSPECTS "jq -c '[.traceEvents[] | select(.cat == \"memory\")] | "
                                     "length, (.[1] | [.ph, .name, .args])'",
                   "3\n[\"C\",\"bytes in GPU 0\",{\"torch\":1073741824,\"cupy\":3221225472}]");
}

#define SUSPECTS_LOG " \"$SAMPLES/faults/suspects.jsonl\""
#define HOLDINGS "query '.processes[0] | [.memory != [], .contexts[0].opened_at != null]'"

Test(formats, findings_only_leaves_out_holdings_and_no_finding) {
    expect_exactly(HOLDINGS SUSPECTS_LOG, "[true,true]");
    expect_exactly(HOLDINGS " --findings-only" SUSPECTS_LOG, "[false,false]");
    expect_exactly("diff <(query '.findings, .summary'" SUSPECTS_LOG ") "
                   "<(query '.findings, .summary' --findings-only" SUSPECTS_LOG ")",
                   "");
    expect_output("ctxsan report --notes" SUSPECTS_LOG, 1, "Contexts");
    expect_output("ctxsan report --notes --findings-only" SUSPECTS_LOG, 1, "error[context-killed]");
    expect_absent("Contexts", "Memory");
}

Test(formats, trace_tells_the_story_and_blames_no_suspect) {
    expect_exactly(TRACE_OF_SUSPECTS
                   "jq -c '.traceEvents[] | select(.cat == \"finding\").args | "
                   "[.cause, .error, .label, .remarks, (.story[1] | .place, .detail)]'",
                   "[null,\"CUDA_ERROR_ILLEGAL_ADDRESS\",\"step 7\",[\"a remark\"],"
                   "\"train.py:20\",\"a detail\"]");
}

Test(formats, hostile_names_stay_inert) {
    given(HOSTILE_LOG);
    expect_output(
        "for flag in --format={text,json,html,trace,sarif} --context=2 --gen-suppressions "
        "--list-runs --follow; do ctxsan report $flag .; done | iconv -f UTF-8 -t UTF-8",
        0, "\\x1b[31m", "\\xff", "\\u202e", "\\x0a");
    expect_absent("\033", "\xC2\x9B", "\xE2\x80\xAE", "\nforged");
    given("for format in json trace sarif; do ctxsan report --format $format . | jq -e . || exit; "
          "done");
    expect_exactly("ctxsan report --format html . | grep -oi '</script\\|<img\\|<!--' | xargs",
                   "</script </script");
}

Test(formats, one_contexts_life) {
    expect_output("ctxsan report --context 1 \"$LOG\"", 0, "context #1: primary", "activated by",
                  "retained for engine by cuDevicePrimaryCtxRetain", "made current by",
                  "train.py:12", "released for engine", "never ended", "note[primary-leak]");
    expect_absent("destroy-while-current");
    expect_exactly("query '[.processes[0].contexts[].history[].role]' --context '#2' \"$LOG\"",
                   "[\"created\",\"made current\",\"destroyed\"]");
    expect_output("ctxsan report --context 9 \"$LOG\"", 2,
                  "no process of this run has a context #9");
}

Test(formats, a_job_is_merged) {
    given("python3 \"$ROOT/tests/bench/viewer_logs.py\" . 60 16");
    expect_output("ctxsan report .", 1, "warning[stray-context]",
                  "in ranks 1-7, 9-15; shown for rank 1", "3.6 GiB by ranks 1-7",
                  "3.6 GiB by ranks 9-15");
    expect_exactly("query '[(.gpus | length), .gpus[0].wasted_memory / 1048576, "
                   "([.findings[] | select(.check == \"stray-context\")] | length)]' .",
                   "[16,3696,1]");
    expect_exactly("query '[.processes[].rank]' --rank 3 .", "[3]");
}

Test(formats, the_outputs_name_chooses) {
    expect_exactly(
        "for pair in A.HTML:html a.htm:html ./trace.json:trace a.trace.json:trace "
        "backtrace.json:json "
        "a.sarif.json:sarif a.json.txt:text; do ctxsan report -o ${pair%:*} \"$LOG\" 2>/dev/null; "
        "ctxsan report --format ${pair#*:} \"$LOG\" | cmp - ${pair%:*}; done",
        "");
}

Test(formats, colour_is_for_terminals) {
    expect_output("on_terminal ctxsan report \"$LOG\"", 0, "\033[1;31merror[");
    expect_output("NO_COLOR=1 on_terminal ctxsan report \"$LOG\"", 0, "error[");
    expect_absent("\033");
    expect_output("ctxsan report --color always \"$LOG\"", 1, "\033[1;31merror[");
}

Test(formats, a_failed_write_is_an_error) {
    expect_output("ctxsan report \"$LOG\" >/dev/full", 2, "No space left");
    expect_output("ctxsan explain all >/dev/full", 2, "No space left");
    expect_output("ctxsan report -o no/such/folder \"$LOG\"", 2, "no/such/folder");
    expect_output("cp \"$LOG\" a.jsonl; ctxsan report -o a.jsonl .", 2, "would overwrite this log");
    given("cmp a.jsonl \"$LOG\"");
    expect_output(
        "echo '*:x' >rules; ctxsan report --suppressions rules --gen-suppressions -o ./rules .", 2,
        "would overwrite these suppressions");
    expect_exactly("cat rules", "*:x");
}
