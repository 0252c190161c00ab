/* The closing line, the last failed call, and the report of a healthy run. */
#include "tests/viewer/shell.h"

SHELL_SUITE(ending);

#define NOTE(id, stack, result)                                                                   \
    "log_finding " #id " unexplained-failure note \"$(log_event failed cuMemsetD8 " #stack ")\" " \
    "result:" #result "; log_failed cuMemsetD8 " #stack " " #result " finding:" #id "; "
#define STACKS "log_stack 1 early:a.py:1; log_stack 2 late:a.py:2; "
#define TWO_FAILURES "log_header; " STACKS NOTE(1, 1, 801) NOTE(2, 2, 1)
#define LAST_LINE " >a.jsonl; ctxsan report . | tail -1"

Test(ending, a_healthy_program_gets_one_line) {
    given("build app \"$PROGRAMS/healthy.c\"");
    expect_exactly("ctxsan run ./app; CTXSAN_CUPTI=auto ctxsan run --verbosity normal ./app",
                   "ctxsan: 0 errors, 0 warnings; the program exited with status 0\n"
                   "ctxsan: 0 errors, 0 warnings; the program exited with status 0");
    expect_output("ctxsan report --notes", 0, "note[primary-leak]", "note[destroy-while-current]",
                  "Contexts", "2 notes");
    expect_exactly("query '[.summary.notes, .findings[].routine]'", "[2,true,true]");
    expect_output("ctxsan report --fail-on note", 1, "note[primary-leak]");
}

Test(ending, a_bad_ending_comes_first_with_the_last_failed_call) {
    expect_exactly("{ " TWO_FAILURES "log_ended status:1; }" LAST_LINE,
                   "ctxsan: the program exited with status 1; the last failed call was cuMemsetD8, "
                   "with CUDA_ERROR_INVALID_VALUE (1); 0 errors, 0 warnings, 2 notes");
    expect_output("ctxsan report .", 0, "  at a.py:1 in early\n", "      late    a.py:2\n",
                  "help:");
    expect_absent("The last failed call");
    expect_exactly(
        "query '.processes[0].last_failure | [.result, .finding, .events[0].site.line]' .",
        "[1,1,2]");
}

Test(ending, a_signal_or_no_word_at_all_is_bad_too) {
    expect_output("{ " TWO_FAILURES "log_ended signal:6; }" LAST_LINE, 0,
                  "ctxsan: the program was killed by signal 6 (Aborted); the last failed call");
    expect_output("{ " TWO_FAILURES "}" LAST_LINE, 0,
                  "ctxsan: how the program ended is not known; the last failed call");
}

Test(ending, a_failure_that_the_program_survived_is_still_named) {
    expect_output("{ " TWO_FAILURES "log_ended status:0; }" LAST_LINE, 0,
                  "2 notes; a call failed with CUDA_ERROR_NOT_SUPPORTED (801); the program exited");
}

Test(ending, the_last_failed_call_is_shown_whatever_became_of_its_finding) {
    given("{ " TWO_FAILURES "log_ended status:1; } >a.jsonl; echo '*:late' >rules");
    expect_output("ctxsan report --checks unexplained-failure=off .", 0,
                  "The last failed call: CUDA_ERROR_INVALID_VALUE (1)\n", "late    a.py:2");
    expect_output("ctxsan report --suppressions rules .", 0, "which is suppressed",
                  "late    a.py:2");
}

Test(ending, a_failure_that_is_not_the_last_is_never_called_so) {
    expect_output("{ " TWO_FAILURES
                  "log_record 'type:\"failed\", many:true'; log_ended status:1; }" LAST_LINE,
                  0, "the last is not on record");
    expect_absent("cuMemsetD8");
}

Test(ending, no_failed_call_is_said_only_when_it_is_known) {
    expect_output("{ log_header; log_ended status:2; }" LAST_LINE, 0,
                  "status 2; no call to the driver failed");
    expect_exactly("{ log_header version:1; log_ended status:2; }" LAST_LINE,
                   "ctxsan: the program exited with status 2; 0 errors, 0 warnings");
}

Test(ending, a_job_names_the_rank_that_failed_first) {
    given("for rank in 0 1 2; do { log_header \"rank:$rank, pid:10$rank\"; " STACKS
          "log_failed cuMemsetD8 $((rank == 2 ? 1 : 2)) 1 time:$((9 - rank)); "
          "log_ended status:$((rank > 0)); } >$rank.jsonl; done");
    expect_output("ctxsan report .", 0,
                  "ctxsan: ranks 1-2 exited with status 1; the last failed "
                  "call was cuMemsetD8 in rank 2,",
                  "The last failed call of rank 1 ");
    expect_absent("of rank 0");
}

Test(ending, the_program_that_was_started_may_have_no_log) {
    require_command("g++");
    given("CC=g++ build app \"$PROGRAMS/runtime.cpp\"");
    expect_output("ctxsan run sh -c './app memset 0; exit 7'", 7,
                  "ctxsan: the program exited with status 7; the last failed call was cudaMemset,");
    expect_output("ctxsan run sh -c './app none 3; true'", 0,
                  "ctxsan: the program exited with status 0 (pid ", " exited with status 3)");
    expect_output("ctxsan run false", 1, "exited with status 1; no process called CUDA");
}

Test(ending, the_runtimes_clean_up_does_not_displace_the_programs_failure) {
    require_command("g++");
    given("CC=g++ build app \"$PROGRAMS/runtime.cpp\"");
    expect_output("ctxsan run ./app memset 1", 1,
                  "the last failed call was cudaMemset, with CUDA_ERROR_INVALID_VALUE (1)");
    expect_absent("cuModuleUnload");
    expect_output("ulimit -c 0; ctxsan run --checks unexplained-failure=off ./app memset abort",
                  134, "/* memset */",
                  "killed by signal 6 (Aborted); the last failed call was cudaMemset");
}

Test(ending, a_frameworks_tear_down_does_not_displace_it_either) {
    expect_output("{ log_header; " STACKS "log_stack 3 close:/site-packages/cupy/a.py:3; "
                  "log_failed cuMemsetD8 1 700; log_failed cuModuleUnload 3 700; log_ended "
                  "status:1; }" LAST_LINE,
                  0, "the last failed call was cuMemsetD8,");
    expect_output("sed -i '/cuModuleUnload/s/700/2/' a.jsonl; ctxsan report .", 0,
                  "the last failed call was cuModuleUnload,",
                  "(no line of yours is on this stack)");
}
