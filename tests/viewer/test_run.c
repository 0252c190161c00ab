/* `ctxsan run`, and reports on a process that is still running. */
#include "tests/viewer/shell.h"

SHELL_SUITE(run);

#define SERVER "build server \"$PROGRAMS/server.c\" && mkfifo orders"

Test(run, the_program_keeps_its_input_output_and_flags) {
    expect_exactly("echo in | ctxsan run sh -c 'cat; echo \"$@\"' - -o --help 2>/dev/null",
                   "in\n-o --help");
    expect_exactly("trap '' HUP CHLD; look() { \"$@\" grep -E 'Sig(Blk|Ign)' /proc/self/status; "
                   "\"$@\" ls /proc/self/fd; }; a=$(look); b=$(look ctxsan run 2>/dev/null); "
                   "test \"$a\" = \"$b\" || echo $a, $b",
                   "");
    expect_exactly("ls -A", "");
}

Test(run, exit_statuses) {
    given(SERVER);
    expect_output("ctxsan run ./server", 0, "0 errors");
    expect_output("printf + | ctxsan run ./server", 1, "1 error");
    expect_output("ctxsan run true", 3, "no process called CUDA");
    expect_output("printf + | ctxsan run sh -c './server; exit 7'", 7, "1 error");
    expect_output("ctxsan run ./absent", 127, "cannot run ./absent");
    expect_output("ctxsan run \"$LOG\"", 126, "Permission denied");
}

Test(run, the_environment_is_added_to) {
    expect_output(
        "LD_PRELOAD=libm.so.6 ASAN_OPTIONS=verify_asan_link_order=0:a=1 ctxsan run --trace "
        "--stack-depth=9 env",
        3, "/lib/libctxsan.so:libm.so.6\n", "=verify_asan_link_order=0:verify", "CTXSAN_TRACE=on",
        "CTXSAN_STACK_DEPTH=9");
    expect_exactly(
        "for i in 1 2; do ctxsan run printenv CTXSAN_RUN 2>/dev/null; done | uniq | wc -l", "2");
}

Test(run, refuses_to_start_on_bad_settings) {
    static const char *const cases[][2] = {
        {"ctxsan run --verbosity loud touch started", "quiet"},
        {"CTXSAN_TYPO=1 ctxsan run touch started", "CTXSAN_TYPO"},
        {"ctxsan run --frobnicate touch started", "--frobnicate"},
        {"ctxsan run --format pdf touch started", "text, json, html"},
        {"ctxsan run --baseline gone touch started", "gone"},
        {"ctxsan run -o no/folder/x touch started", "no/folder/x"},
        {"ctxsan run --dir /dev/null/x touch started", "/dev/null/x"},
        {"ctxsan run --suppressions /dev/null --suppressions /dev/null touch started", "one file"},
        {"ctxsan run --suppressions <(echo '*:*') touch started", "is a pipe"},
        {"ctxsan run --dir", "needs a value"},
        {"ctxsan run", "no program"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        expect_output(cases[i][0], 2, cases[i][1]);
    expect_exactly("ls", "");
}

Test(run, a_list_given_twice_is_joined) {
    expect_exactly("CTXSAN_FORBID=context ctxsan run --checks no-context=off --forbid init "
                   "--checks context-leak=note "
                   "printenv CTXSAN_CHECKS CTXSAN_FORBID 2>/dev/null",
                   "no-context=off,context-leak=note\ninit");
}

Test(run, the_program_and_the_report_take_the_same_size_of_suppression_file) {
    given(SERVER " && { yes '# a long comment' | head -n 500000; echo '*:server'; } >large");
    expect_output("printf '!' | ctxsan run --suppressions large --exitcode 66 ./server", 0,
                  "0 errors");
    expect_absent("cannot read");
}

Test(run, findings_are_brief_unless_the_user_says) {
    expect_exactly("for given in '' off; do CTXSAN_BRIEF=$given ctxsan run printenv CTXSAN_BRIEF "
                   "2>/dev/null; done | xargs",
                   "on off");
}

Test(run, the_report_may_go_among_logs_that_never_come) {
    expect_output("ctxsan run --dir logs -o logs/pages/report.html true", 3, "wrote");
    given("test -s logs/pages/report.html");
}

Test(run, report_takes_the_same_dir_flag) {
    given(SERVER " && ! printf + | ctxsan run --dir logs ./server");
    expect_output("CTXSAN_DIR=other ctxsan report --dir logs", 1, "1 error");
}

Test(run, follow_says_when_it_finds_an_old_run) {
    expect_output("ctxsan report --follow \"$LOG\"", 1, "has ended already", "run nightly, started",
                  "2 errors");
}

Test(run, follow_refuses_what_would_fail_later) {
    expect_output("ctxsan report --follow --suppressions <(echo '*:*')", 2, "is a pipe");
    expect_output("ctxsan report --follow --baseline <(echo '{}')", 2, "is a pipe");
    expect_output("ctxsan report --follow <(echo)", 2, "is a pipe");
    expect_output("ctxsan report --follow -o no/folder/x", 2, "no/folder/x");
}

Test(run, reports_only_its_own_processes) {
    given(SERVER " && ! printf + | ctxsan run --run same ./server && "
                 "echo junk >ctxsan-reports/ctxsan-junk.jsonl");
    expect_output("ctxsan run ./server", 0, "0 errors");
    expect_output("ctxsan run --run same ./server", 0, "0 errors");
    expect_output("printf + | ctxsan run sh -c \"cd /; $PWD/server\"", 1, "1 error");
}

Test(run, passes_a_signal_on_and_records_it) {
    given(SERVER);
    expect_output("ctxsan run ./server <orders & exec 3>orders; printf + >&3; "
                  "await grep -r cuCtxCreate ctxsan-reports; kill $!; wait $!",
                  143, "killed by signal 15", "note[context-leak]");
    expect_exactly("tail -qn1 ctxsan-reports/*.jsonl | jq -c '[.type, .signal, .time > 0]'",
                   "[\"ended\",15,true]");
}

/* As timeout(1) sends it. The pipe holds the report up until the second signal has come. */
Test(run, a_repeated_signal_does_not_cost_the_report) {
    given("mkfifo held");
    expect_output("ctxsan run -o held sh -c 'echo $$ >pid; exec sleep 200' & await test -s pid; "
                  "kill $!; await test ! -e /proc/$(cat pid); kill $!; cat held; wait $!",
                  143, "killed by signal 15");
}

Test(run, ctrl_c_gives_the_report_and_stops_the_script) {
    expect_output("ctrl_c bash -c 'ctxsan run sh -c \"echo ready; exec cat\"; echo went on'", 0,
                  "no process called CUDA");
    expect_absent("went on");
}

Test(run, ctrl_c_reaches_a_program_in_a_group_of_its_own) {
    expect_output("ctrl_c ctxsan run setsid sh -c 'echo ready; exec sleep 200'", 0,
                  "no process called CUDA");
}

/* The reader of the pipe sees its end only when the program is gone. */
Test(run, the_program_does_not_outlive_a_killed_ctxsan) {
    expect_output("ctxsan run sh -c 'kill -KILL $PPID; exec sleep 200' | cat; echo gone", 0,
                  "gone");
}

Test(run, from_a_path_that_ld_preload_cannot_hold) {
    given(SERVER " && mkdir 'a b:c' tmp && cp -r \"$STAGE\"/{bin,lib} 'a b:c' && "
                 "ln -s 'a b:c/bin/ctxsan' link");
    expect_output("printf + | TMPDIR=$PWD/tmp ./link run ./server", 1, "error[context-leak]");
    expect_exactly("ls tmp", "");
    expect_output("./link --print-preload", 0, "/a b:c/lib/libctxsan.so", "cannot hold");
    expect_output("rm 'a b:c'/lib/*; ./link run true", 2, "libctxsan.so: No such file");
}

Test(run, warns_of_a_static_program) {
    if (shell("echo 'int main(void) {}' | \"$CC\" -static -xc -o static -").status)
        cr_skip_test("skipped: there is no static libc");
    expect_output("ctxsan run ./static", 3, "./static is statically linked");
    expect_output("ctxsan doctor ./static", 1, "./static is statically linked");
}

Test(run, warns_of_a_setuid_program) {
    if (shell("cp /bin/true other && chown nobody other && chmod u+s other").status)
        cr_skip_test("skipped: only root can give a file away");
    expect_output("ctxsan doctor ./other", 1, "./other is setuid");
}

Test(run, a_running_process_has_no_leaks) {
    given(SERVER);
    expect_output("ctxsan run ./server <orders 2>/dev/null & exec 3>orders; printf ++ >&3; "
                  "await grep -r '\"context\",.*\"id\":2,' ctxsan-reports; ctxsan report",
                  0, "still running", "Live contexts by call site", "  2  ", "(accept_client)");
    expect_absent("context-leak");
}

Test(run, follow_shows_growth_and_each_finding_once) {
    given(SERVER);
    expect_output("ctxsan report --follow >seen 2>&1 & follower=$!; await grep waiting seen; "
                  "ctxsan run ./server <orders 2>/dev/null & exec 3>orders; "
                  "printf + >&3; await grep -E '^  1 .*accept_client' seen; "
                  "printf '!' >&3; await grep double-destroy seen; "
                  "printf ++ >&3; await grep -E '^  3 .*accept_client' seen; "
                  "! grep context-leak seen && exec 3>&- && wait $follower",
                  1, "");
    expect_exactly("grep -o '^error.[a-z-]*\\|ctxsan: 2 errors' seen | xargs",
                   "error[double-destroy error[context-leak ctxsan: 2 errors");
}
