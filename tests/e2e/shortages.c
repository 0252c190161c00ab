/* The shim's own trouble never hurts the program: it says so, and the log is whole or says what
 * it lacks. */
#include "tests/support/findings.h"

#include <sched.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <unistd.h>

#define LONG_STORY "hostile long_story 1500"

TestSuite(shortages, .init = needs_stand_in);

static size_t lines_of_its_own(const struct run *run) {
    return count_occurrences(format("\n%s", run->err), "\nctxsan: ");
}

/* One line about the trouble, and the closing line. */
static void expect_said_once(const struct run *run) {
    EXPECT(run, lines_of_its_own(run) == 2);
}

static void expect_cut_short(struct run *run, const char *findings) {
    expect_unchanged(run);
    expect_said_once(run);
    EXPECT(run, strstr(run->err, "error[no-context]"));
    expect_findings(run, format(PLANTED_FAULT "; may no-context;%s", findings));
    EXPECT(run, !is_complete(run));
}

/* The mount is private to this test's process, and goes with it. */
Test(shortages, full_disk) {
    const char *folder = scratch_folder();
    if (unshare(CLONE_NEWNS) != 0 || mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) != 0 ||
        mount("tmpfs", folder, "tmpfs", 0, "size=64k") != 0)
        cr_skip_test("skipped: cannot mount a small tmpfs; failing_write stands in for this");
    struct run *run = RUN(LONG_STORY, .logs = folder);
    expect_cut_short(run, "");
    EXPECT(run, has_text(record_of(run, "lost"), "reason", "no space left on device"));
    EXPECT(run, count_records(run, "exit") == 1);
}

static struct run *run_failing(const char *resource, int after) {
    return RUN(LONG_STORY, .preload_after = target_path("tests/libfailing.so"),
               .env = {format("FAIL=%s", resource), format("FAIL_AFTER=%d", after)});
}

/* The log cannot even say that it lost records, so a context whose end it lacks may be warned of.
 */
Test(shortages, failing_write) {
    struct run *run = run_failing("write", 100);
    expect_cut_short(run, "may context-leak");
    EXPECT(run,
           !has_text(first_with(findings_of(run), "check", "context-leak"), "severity", "error"));
}

static void limit_file_size(const struct launch *launch) {
    (void)launch;
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){30000, 30000});
}

Test(shortages, file_size_limit) {
    struct run *run = RUN(LONG_STORY, .prepare = limit_file_size);
    expect_cut_short(run, "");
    EXPECT(run, count_records(run, "lost") > 0 && count_records(run, "exit") == 1);
}

Test(shortages, write_that_is_cut_short_leaves_no_half_record) {
    struct run *run = expect_unchanged(RUN("hostile file_size_limit_lowered"));
    expect_said_once(run);
    expect_findings(run, PLANTED_FAULT "; may context-leak");
    const char *log = RUN("sh -c", format("cat '%s'/*", run->launch.logs), .native = true)->out;
    EXPECT(run, log[strlen(log) - 1] == '\n' && !is_complete(run));
}

static void limit_file_size_tightly(const struct launch *launch) {
    (void)launch;
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){100, 100});
}

Test(shortages, file_size_limit_that_stderr_passes_too) {
    expect_status(expect_unchanged(RUN("hostile one_fault", .prepare = limit_file_size_tightly)),
                  0);
}

static void check_without_log(const char *folder) {
    struct run *run = expect_unchanged(RUN(LONG_STORY, .logs = folder));
    expect_said_once(run);
    EXPECT(run, strstr(run->err, folder) && strstr(run->err, "error[double-destroy]"));
}

Test(shortages, folder_that_cannot_be_made) {
    check_without_log("/dev/null/logs");
}

/* Permissions do not stop root, but nobody can make a file here. */
Test(shortages, unwritable_folder) {
    check_without_log("/proc/self");
}

static void check_out_of_memory(const char *resource) {
    for (int after = 0; after < 10; after++) {
        struct run *run = run_failing(resource, after);
        expect_unchanged(run);
        if (count_logs(run) == 0)
            EXPECT(run, lines_of_its_own(run) > 0);
        else if (is_complete(run))
            expect_findings(run, "error double-destroy; error no-context");
        else
            expect_findings(run, "may double-destroy; may no-context");
    }
}

Test(shortages, failing_malloc) {
    check_out_of_memory("malloc");
}

Test(shortages, failing_mmap) {
    check_out_of_memory("mmap");
    struct run *run = run_failing("mmap", 0);
    EXPECT(run, lines_of_its_own(run) == 1); /* it can find nothing, so it has no closing line */
    EXPECT(run, !is_complete(run));
}

Test(shortages, million_repeats_are_counted) {
    struct run *run = expect_unchanged(RUN("hostile million_repeats"));
    expect_findings(run, "error no-context x1000000 @contextless");
    EXPECT(run, count_occurrences(run->err, "error[no-context]") == 1);
    EXPECT(run, log_bytes(run) < 64 << 10);
}
