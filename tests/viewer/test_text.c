/* How the text report words a finding: calls, stacks, suspects, labels and tables. */
#include "tests/viewer/shell.h"

SHELL_SUITE(text);

#define RUNTIME_PROGRAM "cp \"$PROGRAMS/runtime.cpp\" . && CC=g++ build app runtime.cpp"
#define RUN "ctxsan run --checks unexplained-failure=error "
#define TRAIN_PY \
    "printf 'x = first(x)\\nx = second(x)\\nthird()\\nfourth()\\nx.item()\\n' >train.py; "

Test(text, the_users_call_comes_before_the_drivers) {
    require_command("g++");
    given(RUNTIME_PROGRAM);
    expect_output(RUN "./app memset 0", 1, "error[unexplained-failure]: cudaMemset (cuMemsetD8) ",
                  "failed in cudaMemset (cuMemsetD8) on thread", "CUDA_ERROR_INVALID_VALUE (1)");
    expect_absent("libcudart_static", "??", "via ", "exit(");
    expect_output("ctxsan report --full-stacks", 1, "libcudart_static_5d0f");
    expect_exactly("query '.findings[0].events[0] | [.api_call, .call]'",
                   "[\"cudaMemset\",\"cuMemsetD8\"]");
}

Test(text, a_launch_is_shown_where_it_was_made_and_not_where_the_kernel_is) {
    require_command("g++");
    given(RUNTIME_PROGRAM);
    expect_output(RUN "./app plain 0", 1, "plain<<<...>>> (cuMemsetD8)", "/* plain */");
    expect_absent("device_stub", "/* defined */");
    expect_output(RUN "./app template 0", 1, "scale<<<...>>> (", "/* template */");
    expect_absent("device_stub");
}

/* The value is from a viewer that took that function for the user's frame. */
Test(text, hiding_a_kernels_host_function_leaves_the_fingerprint_alone) {
    require_command("g++");
    given(RUNTIME_PROGRAM "; ! " RUN "./app plain 0");
    expect_exactly(
        "query '.findings[] | select(.severity == \"error\" and .events[0].api_call).fingerprint'",
        "a5922f6f7e041ffd-1\na5922f6f7e041ffd-1");
}

Test(text, a_test_runner_and_generated_code_are_not_the_users) {
    given(
        "{ log_header; log_stack 1 call:/tmp/torchinductor_me/c4.py:80 test_add:test_a.py:3 "
        "call:/v/site-packages/_pytest/python.py:9 _hookexec:/v/site-packages/pluggy/_manager.py:1 "
        "'<module>:/v/site-packages/pytest/__main__.py:9' '<module>:/v/bin/pytest:8'; "
        "log_finding 1 no-context error \"$(log_event used cuMemAlloc 1)\"; } >a.jsonl");
    expect_output("ctxsan report .", 1, "(tid 100)\n      test_add    test_a.py:3\n");
    expect_absent("pytest", "pluggy");
    expect_output("ctxsan report --full-stacks .", 1, "pluggy/_manager.py:1", "bin/pytest:8");
}

Test(text, the_package_that_made_the_call_is_named_behind_the_one_that_was_called) {
    given("{ log_header; log_stack 1 retain:/site-packages/cuda/core/a.py:1 "
          "to_device:/site-packages/numba/b.py:2 main:app.py:3; "
          "log_finding 1 over-release error \"$(log_event retained cuDevicePrimaryCtxRetain 1)\"; "
          "} >a.jsonl");
    expect_output("ctxsan report .", 1, "via to_device (numba/b.py:2)\n        via cuda.core\n");
}

Test(text, a_reset_that_takes_only_what_nvidias_libraries_kept_is_routine) {
    expect_exactly(
        "for library in libcublasLt.so.13 libmine.so; do { log_header; log_stack 1 main:app.py:3; "
        "log_record \"type:\\\"module\\\", id:1, path:\\\"/none/$library\\\"\"; "
        "log_record 'type:\"stack\", id:2, frames:[{module:1, offset:\"0x10\"}]'; "
        "log_finding 1 reset-in-use note \"$(log_event reset cuDevicePrimaryCtxReset 1), "
        "$(log_event retained cuDevicePrimaryCtxRetain 2)\"; } >a.jsonl; query "
        "'.findings[0].routine' .; done | xargs",
        "true null");
}

Test(text, a_note_is_routine_when_it_is_a_packages_own_business_or_said_already) {
    given("{ log_header; log_stack 1 own:app.py:1; log_stack 2 probe:/site-packages/p/a.py:1 "
          "f:app.py:2; "
          "log_stack 3 g:app.py:3; note() { log_finding $1 $2 ${5:-note} \"$(log_event used cuInit "
          "$3)\" \"$4\"; }; "
          "note 1 unbalanced-push 1; note 2 unbalanced-push 2; note 3 unexplained-failure 1 "
          "result:801; "
          "note 4 unexplained-failure 2 result:801; note 5 reset-in-use 3; note 6 reset-in-use 3 "
          "'' warning; } >a.jsonl");
    expect_exactly("query '[.findings[].routine]' .", "[null,null,true,null,true,true]");
    expect_exactly("sed -i 's/801/1/' a.jsonl; query '.findings[4].routine' .", "null");
}

Test(text, one_launch_is_the_cause) {
    given(TRAIN_PY "log_killed 1 >a.jsonl");
    expect_output("ctxsan report .", 1, "CUDA_ERROR_ILLEGAL_ADDRESS (700)",
                  "  cause: cuLaunchKernel on thread \"main\" (tid 100)\n"
                  "    at::kernel<0><<<8, (16, 16)>>> on stream 7, 2 times\n"
                  "      step    train.py:1\n        1 | x = first(x)\n");
    expect_absent("--faults exact", "_ZN", "The last failed call:");
    expect_exactly("query '.findings[0].events[0] | [.kernel, .kernel_symbol, .grid]' .",
                   "[\"at::kernel<0>\",\"_ZN2at6kernelILi0EEEvPf\",[8,1,1]]");
}

Test(text, a_few_suspects_are_told_alike_and_then_what_to_run) {
    given(TRAIN_PY "log_killed 2 >a.jsonl");
    expect_output("ctxsan report .", 1, "1 | x = first(x)", "2 | x = second(x)",
                  "ctxsan run --faults exact -- python 'my train.py'\n");
    expect_absent("cause");
    expect_output("log_killed 2 'faults:\"exact\"' >a.jsonl; ctxsan report .", 1, "suspect: ");
    expect_absent("--faults exact");
    expect_output("ctxsan report --checks context-killed=note <(log_killed 2 | sed '$s/1/0/')", 0,
                  "note[context-killed]");
    expect_absent("train.py:");
}

Test(text, many_suspects_are_grouped_by_the_users_line) {
    given(TRAIN_PY "log_killed 100 >a.jsonl");
    expect_output("ctxsan report .", 1,
                  ("    train.py:2 in step: x = second(x)\n"
                   "        50 launches on stream 7: at::kernel<1>; at::kernel<5>;"),
                  "train.py:4 in step: fourth()", " others\n", "5 | x.item()", "--faults exact");
    given("test $(ctxsan report . | wc -l) -lt 35");
    expect_exactly("ctxsan report --full-stacks . | grep -c '^  suspect: '", "100");
}

Test(text, suspects_that_share_a_helper_are_told_apart_by_its_callers) {
    given(
        "log_killed 8 | jq -c 'if .frames then .frames[0] = {function:\"launch\", "
        "file:\"util.py\", line:3} | .frames += [{function:\"main\", file:\"train.py\", line:40}] "
        "else . end' >a.jsonl");
    expect_output("ctxsan report .", 1,
                  "    util.py:3 in launch\n      from train.py:1 in step\n        "
                  "at::kernel<0><<<8, (16, 16)>>> on stream 7, 2 times\n"
                  "        at::kernel<4><<<8, (16, 16)>>> on stream 7, 2 times\n      from "
                  "train.py:2 in step\n");
}

Test(text, details_remarks_and_unknown_fields) {
    given("{ log_header; log_stack 1 f:a.py:1; log_finding 1 no-context error \"$(log_event used "
          "cuMemAlloc 1 'detail:\"in _Z5scalePf\", odd:{list:[1.5,null,true]}')\" "
          "'remarks:[\"one\",\"two\"], driver_log:\"bad size\", size:4294967296, count:9'; } "
          ">a.jsonl");
    expect_output("ctxsan report .", 1, "\n    in scale\n",
                  "  one\n  two\n  the driver says: bad size");
    expect_exactly("query '.findings[0] | [.size, .count, .remarks, .events[0].odd]' .",
                   "[4294967296,1,[\"one\",\"two\"],{\"list\":[1.5,null,true]}]");
    expect_output("query '.findings[0].text' .", 0, "error[no-context]: it went wrong",
                  "help: mend it");
}

#define LABELLED                                                                                  \
    "{ log_header; log_stack 1 f:a.py:1; log_stack 2 g:a.py:2; "                                  \
    "story() { log_finding $1 no-context error \"$(log_event used cuMemAlloc $2 \"$3\")\" "       \
    "fold:1; }; "                                                                                 \
    "story 1 1 'label:\"step\", labels:[\"test_a[1]\",\"step\"]'; story 2 2 'label:\"test_b\"'; " \
    "log_record 'type:\"repeat\", finding:2, count:4'; story 3 1 'ignored:[\"no-context\"]'; "    \
    "log_ended status:0; } >a.jsonl"

Test(text, the_stories_of_a_fold_are_one_finding_with_all_their_labels) {
    given(LABELLED);
    expect_output("ctxsan report .", 1,
                  "(5 times)\n  during \"test_a[1]\" > \"step\"\n  also during \"test_b\"\n",
                  "1 error, 0 warnings; 1 suppressed");
    expect_exactly(
        "query '.findings[0].by_label, .suppressed[0].rule' .",
        "[{\"label\":\"step\",\"count\":1},{\"label\":\"test_b\",\"count\":4}]\nctxsan_ignore");
    expect_exactly("query '[.findings[] | .count, .label]' --suppressions <(echo '*:f') .",
                   "[4,\"test_b\"]");
}

Test(text, a_label_filter_takes_any_of_the_nested_labels) {
    given(LABELLED);
    expect_exactly("for glob in 'test_a[1]' step 'test_?' 'test_*' test; do "
                   "query '[.findings[].count]' --label \"$glob\" .; done | xargs",
                   "[1] [1] [4] [5] []");
    expect_output("ctxsan report --label typo .", 0, "0 warnings under the label \"typo\"");
}

Test(text, findings_split_by_label_share_a_fingerprint_and_an_excuse) {
    given(LABELLED "; ctxsan report -o known.json .; test $? = 1");
    expect_exactly(
        "query '[.findings[].count], ([.findings[].fingerprint] | unique | length)' --by-label .",
        "[1,4]\n1");
    expect_output("ctxsan report --by-label --baseline known.json .", 0,
                  "2 more in the baseline, 0 fixed");
}

Test(text, a_check_of_a_newer_version_is_reported_and_counted) {
    given("{ log_header; log_stack 1 f:a.py:1; for id in 1 2; do log_finding $id novel-$id error "
          "\"$(log_event used cuMemAlloc 1)\"; done; } >a.jsonl");
    expect_output("ctxsan report --checks unexplained-failure=off .", 1, "error[novel-1]",
                  "error[novel-2]", "2 errors");
    expect_absent("damaged", "ctxsan explain");
    expect_output("ctxsan report --suppressions <(echo unexplained-failure:f) .", 1, "2 errors");
    expect_output("ctxsan report --suppressions <(ctxsan report --gen-suppressions .) .", 0,
                  "2 suppressed");
}

Test(text, one_call_site_is_one_row_of_contexts) {
    given("build app \"$PROGRAMS/leaks.c\"; ! ctxsan run ./app");
    expect_output("ctxsan report", 1, "error[context-leak]");
    expect_absent("Contexts", "CUPTI");
    expect_output("ctxsan report --notes", 1, "  #1 and 2 more  created", "528 MiB each",
                  "no CUPTI IDs");
    expect_absent("#2 ", "strays");
}

Test(text, an_id_from_the_driver_is_not_called_cuptis) {
    given("edit 'if .cupti_context then .source = \"driver\" elif .resources then "
          ".resources[0].source = \"driver\" else . end' >a.jsonl");
    expect_output("ctxsan report --notes .", 1, "(NVIDIA H200), driver ID 2",
                  "engine, driver ID 14");
    expect_absent("CUPTI");
    expect_exactly("query '.processes[0].contexts[1].cupti' .",
                   "{\"context_id\":2,\"device_id\":0,\"source\":\"driver\"}");
    expect_output("log_record 'type:\"resource_id\", handle:\"0x7700\", cupti_id:15' >>a.jsonl; "
                  "ctxsan report .",
                  1, "engine, CUPTI ID 15");
}

Test(text, the_count_of_a_shortage_is_not_read_as_its_holders) {
    given("{ log_header; log_stack 1 f:a.py:1; "
          "log_finding 1 out-of-memory note \"$(log_event failed cuMemAlloc 1)\"; "
          "log_record 'type:\"repeat\", finding:1, count:2'; log_ended status:0; } >a.jsonl");
    expect_output("ctxsan report --notes .", 0, "it went wrong (2 calls failed)");
}
