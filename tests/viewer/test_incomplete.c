/* A run that was not fully seen does not pass. */
#include "tests/viewer/shell.h"

#include <unistd.h>

static void open_with_program(void) {
    shell_open();
    given("build hindered \"$PROGRAMS/hindered.c\"");
}

TestSuite(incomplete, .init = open_with_program, .fini = shell_close);

#define AFTER_A_CLEAN_ONE(command) " sh -c './hindered; " command "'"

Test(incomplete, a_process_with_no_descriptors) {
    expect_output("ctxsan run" AFTER_A_CLEAN_ONE("./hindered descriptors fault"), 3,
                  "1 process could not log (too many open files)", "its findings are missing");
    expect_output("ctxsan report", 3, "1 process could not log");
    expect_output("ctxsan report ctxsan-reports/*", 3, "1 process could not log");
    expect_exactly("query .coverage.unlogged", "1");
    expect_output("ctxsan report --allow-incomplete", 0, "1 process could not log");
    expect_output("ctxsan run ./hindered", 0, "0 errors");
    expect_output("ctxsan report", 0, "0 errors");
}

Test(incomplete, without_the_run_command) {
    given("export LD_PRELOAD=$(ctxsan --print-preload); ./hindered; ./hindered descriptors");
    expect_output("ctxsan report", 3, "1 process could not log");
    expect_absent("no process called CUDA");
    expect_output("ctxsan report --list-runs", 0, "(it could not log)");
}

Test(incomplete, a_log_that_cannot_be_read) {
    given("ctxsan run" AFTER_A_CLEAN_ONE("./hindered") "; gzip -k ctxsan-reports/*.jsonl");
    expect_output("ctxsan report", 0, "in 2 processes");
    expect_output("set -- ctxsan-reports/*.jsonl; rm $1; ctxsan report", 3,
                  "1 log could not be read");
    expect_exactly("query .coverage.unread 2>/dev/null", "1");
    expect_output("ctxsan report --allow-incomplete", 0, "1 log could not be read");
    expect_output("rm ctxsan-reports/*.jsonl; ctxsan report --allow-incomplete", 3,
                  "ctxsan: 2 logs could not be read");
    expect_absent("no process called CUDA");
    expect_output("ctxsan run ./hindered", 0, "0 errors");
    expect_output("rm ctxsan-reports/*.gz; : >ctxsan-reports/ctxsan-a-1.jsonl; ctxsan report", 3,
                  "1 log could not be read");
}

Test(incomplete, a_finding_or_the_programs_status_comes_first) {
    expect_output("ctxsan run" AFTER_A_CLEAN_ONE("./hindered fault; ./hindered descriptors"), 1,
                  "1 error", "could not log");
    expect_output("ctxsan run sh -c './hindered descriptors; exit 7'", 7, "could not log");
}

Test(incomplete, allow_incomplete_does_not_excuse_seeing_nothing) {
    expect_output("ctxsan run --allow-incomplete ./hindered descriptors", 0, "could not log");
    expect_output("ctxsan run --allow-incomplete true", 3, "no process called CUDA");
}

/* Each size stops the log at another record, or before its header. */
Test(incomplete, no_limit_on_file_size_lets_an_error_pass) {
    expect_exactly("for size in 0 300 700 1000 1500 2000 3000 4000 30000; do ctxsan run sh -c "
                   "\"./hindered; ./hindered size $size fault 2>&-\" 2>/dev/null; echo $?; done | "
                   "sort -u | xargs",
                   "1 3");
}

Test(incomplete, a_log_with_no_room_to_say_what_it_lost) {
    expect_output("ctxsan run ./hindered init size 1 fault", 3, "the log is incomplete",
                  "nothing more could be written");
    expect_output("ctxsan report ctxsan-reports/*", 3, "the log is incomplete");
}

Test(incomplete, a_folder_that_turns_out_to_be_unwritable) {
    if (geteuid())
        cr_skip_test("skipped: only root can become another user");
    expect_output("ctxsan run" AFTER_A_CLEAN_ONE("./hindered nobody fault"), 3,
                  "1 process could not log (permission denied)");
    expect_output("ctxsan report", 3, "1 process could not log");
}

Test(incomplete, a_full_or_read_only_disk) {
    if (shell("mkdir disk && unshare -m mount -t tmpfs tmpfs disk").status)
        cr_skip_test("skipped: cannot mount a small tmpfs");
    expect_output("unshare -m sh -c 'mount -t tmpfs -o size=8k tmpfs disk; "
                  "head -c 8192 /dev/zero >disk/all; "
                  "LD_PRELOAD=$(ctxsan --print-preload) CTXSAN_DIR=disk ./hindered fault; "
                  "ctxsan report disk'",
                  3, "1 process could not log");
    expect_output("unshare -m sh -c 'mount -t tmpfs tmpfs disk; ctxsan run --dir disk sh -c "
                  "\"mount -o remount,ro disk; ./hindered fault\"'",
                  3, "could not log (read-only file system)");
}

Test(incomplete, a_deleted_folder) {
    expect_output("mkdir gone && cd gone && rmdir ../gone && ctxsan run \"$OLDPWD/hindered\"", 3,
                  "could not log (the working folder was deleted)");
    expect_absent("no process called CUDA");
    expect_output("ctxsan run sh -c './hindered fault; rm -r ctxsan-reports; ./hindered'", 3,
                  "could not log (the log was deleted)");
}

Test(incomplete, a_child_with_its_own_folder_is_not_missed) {
    expect_output("ctxsan run" AFTER_A_CLEAN_ONE("CTXSAN_DIR=own ./hindered; rm -r own"), 0,
                  "0 errors");
}

Test(incomplete, a_killed_process_has_lost_nothing) {
    expect_output("ctxsan run" AFTER_A_CLEAN_ONE("./hindered init kill; true"), 0, "0 errors");
    expect_absent("incomplete");
    given("mkdir cut && { head -2 \"$LOG\"; printf '{\"type\":\"sta'; } >cut/a.jsonl");
    expect_output("ctxsan report cut", 3, "the log is incomplete");
    expect_output(
        "printf '\\n{\"type\":\"ended\",\"signal\":9}\\n' >>cut/a.jsonl; ctxsan report cut", 0,
        "cut short");
}

Test(incomplete, a_closed_stderr_leaves_the_status_alone) {
    expect_exactly("for way in '' fault descriptors; do ctxsan run ./hindered $way 2>&-; echo $?; "
                   "ctxsan run ./hindered $way 2>/dev/full; echo $?; done | xargs",
                   "0 0 1 1 3 3");
    expect_exactly("ctxsan run test ! -e /proc/self/fd/2 2>&-; echo $?", "3");
}

Test(incomplete, a_process_with_no_log_tells_its_findings_whole) {
    expect_output("ctxsan run --verbosity normal ./hindered descriptors fault", 3,
                  "error[double-destroy]", "destroyed again by");
}

Test(incomplete, a_healthy_childs_stderr_stays_empty) {
    expect_exactly("unset CTXSAN_VERBOSITY; ctxsan run --devices local-rank sh -c './hindered 2>a; "
                   "./hindered descriptors 2>b' 2>/dev/null; "
                   "LD_PRELOAD=$(ctxsan --print-preload) ./hindered 2>c; cat a b c",
                   "");
}

Test(incomplete, nothing_is_left_behind_but_small_logs) {
    expect_exactly("mkdir tmp; TMPDIR=$PWD/tmp ctxsan run ./hindered 2>/dev/null; ls -A tmp", "");
    expect_exactly("stat -c '%b * %B - %s < 4096 + 1024' ctxsan-reports/*.jsonl | "
                   "{ read -r sum; echo $((sum)); }",
                   "1");
}
