/* The shim's bytes go to its own log and the original stderr, and nowhere else. */
#include "tests/support/findings.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

TestSuite(descriptors, .init = needs_stand_in);

static void close_stderr(const struct launch *launch) {
    (void)launch;
    close(STDERR_FILENO);
}

static void break_stderr(const struct launch *launch) {
    int ends[2];
    (void)launch;
    if (pipe(ends) != 0 || dup2(ends[1], STDERR_FILENO) < 0)
        _exit(126);
    close(ends[0]);
    close(ends[1]);
}

static void expect_logged_without_stderr(struct run *run) {
    expect_status(expect_unchanged(run), 0);
    expect_findings(run, PLANTED_FAULT " unprinted");
    EXPECT(run, cJSON_GetArraySize(records_of(run)) > 0 && is_complete(run));
}

Test(descriptors, closed_stderr) {
    expect_logged_without_stderr(RUN("hostile one_fault", .prepare = close_stderr));
}

Test(descriptors, broken_stderr) {
    expect_logged_without_stderr(RUN("hostile one_fault", .prepare = break_stderr));
}

/* The program keeps the reading end, and never reads. */
static void fill_stderr(const struct launch *launch) {
    (void)launch;
    static const char page[4096];
    int ends[2];
    if (pipe(ends) || fcntl(ends[1], F_SETFL, O_NONBLOCK))
        _exit(126);
    while (write(ends[1], page, sizeof page) > 0)
        continue;
    if (fcntl(ends[1], F_SETFL, 0) || dup2(ends[1], STDERR_FILENO) < 0)
        _exit(126);
}

Test(descriptors, full_stderr) {
    expect_logged_without_stderr(RUN("hostile one_fault", .prepare = fill_stderr));
}

Test(descriptors, broken_stderr_neither_adds_nor_takes_a_pending_sigpipe) {
    expect_status(expect_unchanged(RUN("hostile sigpipe_blocked", .prepare = break_stderr)), 0);
}

Test(descriptors, log_is_not_inherited_through_exec) {
    expect_status(expect_unchanged(RUN("hostile descriptors_after_exec")), 0);
}

Test(descriptors, room_for_the_log_is_made_before_any_thread_starts) {
    struct run *run = RUN("sh -c", "grep FDSize /proc/$$/status | cut -f2");
    EXPECT(run, strtol(run->out, NULL, 10) > 768);
}

Test(descriptors, log_takes_no_standard_number) {
    expect_logged_without_stderr(RUN("hostile standard_descriptors_closed"));
}

Test(descriptors, programs_own_file_gets_none_of_our_bytes) {
    const char *own = format("%s/own", scratch_folder());
    struct run *run = RUN("hostile descriptors_replaced", own);
    expect_text(run, "the program's file", read_text(own), "");
    expect_logged_without_stderr(run);
}

Test(descriptors, file_in_the_logs_place_gets_none_of_our_bytes) {
    const char *own = format("%s/own", scratch_folder());
    write_text(own, "precious\n");
    struct run *run = RUN("hostile log_replaced", own);
    expect_status(run, 0);
    expect_text(run, "the program's file", read_text(own), "precious\n");
    EXPECT(run, strstr(run->err, "was replaced") && strstr(run->err, "error[double-destroy]"));
}

Test(descriptors, log_stays_locked_when_its_descriptor_is_closed) {
    struct run *run = RUN("hostile log_lock_tried");
    expect_status(run, 0);
    EXPECT(run, strstr(run->out, "-> -1"));
}

/* Only the child knows its PID, so it plants the links and the file that have its log's names. */
static void take_log_names(const struct launch *launch) {
    char host[HOST_NAME_MAX + 1];
    gethostname(host, sizeof host);
    const char *stem = format("%s/ctxsan-%s-%d", launch->logs, host, getpid());
    if (symlink("../victim", format("%s.jsonl", stem)) != 0 ||
        symlink("../absent", format("%s-1.jsonl", stem)) != 0 ||
        link(format("%s/../victim", launch->logs), format("%s-2.jsonl", stem)) != 0)
        _exit(126);
}

Test(descriptors, log_follows_no_link_and_overwrites_no_file) {
    const char *folder = scratch_folder(), *logs = format("%s/logs", folder),
               *victim = format("%s/victim", folder);
    cr_assert(mkdir(logs, 0700) == 0);
    write_text(victim, "precious\n");

    struct run *run = RUN("hostile one_fault", .logs = logs, .prepare = take_log_names);
    expect_status(run, 0);
    expect_text(run, "the existing file", read_text(victim), "precious\n");
    EXPECT(run, access(format("%s/absent", folder), F_OK) != 0);
    const struct run *fourth = RUN("sh -c", format("cat '%s'/*-*-*-3.jsonl", logs), .native = true);
    EXPECT(run, strstr(fourth->out, "double-destroy"));
}
