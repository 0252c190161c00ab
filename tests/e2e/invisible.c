/* The shim changes nothing, and is absent from a process that never calls CUDA. */
#include "tests/support/findings.h"

#include <stdlib.h>
#include <unistd.h>

TestSuite(invisible, .init = needs_stand_in);

static const char *inspect_shim(const char *command) {
    const struct run *tool = RUN(command, target_path("lib/libctxsan.so"), .native = true);
    expect_status(tool, 0);
    return tool->out;
}

Test(invisible, exports_only_the_loaders_hooks_the_api_and_the_entry_points) {
    static const char *const symbols[] = {
        "dlsym",
        "dlclose",
        "ctxsan_active",
        "ctxsan_label_push",
        "ctxsan_label_pop",
        "ctxsan_thread_label_push",
        "ctxsan_thread_label_pop",
        "ctxsan_ignore_push",
        "ctxsan_ignore_pop",
        "ctxsan_finding_count",
        "ctxsan_faulty_calls",
        "ctxsan_open_captures",
        "ctxsan_synchronize",
        "ctxsan_flush",
        "ctxsan_print_to",
#define ENTRY(symbol, ...) #symbol,
#define CUSTOM(symbol, ...) #symbol,
#include "shim/driver/entry_points.def"
#undef ENTRY
#undef CUSTOM
    };
    char *exports = format("\n%s", inspect_shim("nm --dynamic --defined-only --format=posix"));
    for (size_t i = 0; i < COUNT(symbols); i++) {
        char *line = strstr(exports, format("\n%s ", symbols[i]));
        cr_assert(line, "%s is not exported", symbols[i]);
        char *next = strchr(line + 1, '\n');
        memmove(line, next, strlen(next) + 1);
    }
    cr_assert_str_eq(exports, "\n", "also exported: %s", exports);
}

/* Before glibc 2.34, libdl and libpthread were files of their own. */
Test(invisible, links_only_libc) {
    const char *section = inspect_shim("readelf --dynamic");
    static const char *const parts_of_libc[] = {"[libc.so", "[libdl.so", "[libpthread.so",
                                                "[ld-linux"};
    size_t allowed = 0;
    for (size_t i = 0; i < COUNT(parts_of_libc); i++)
        allowed += count_occurrences(section, parts_of_libc[i]);
    cr_assert(allowed > 0 && count_occurrences(section, "(NEEDED)") == allowed, "%s", section);
}

static void check_no_trace(const char *command, const char *argument) {
    const char *folder = scratch_folder();
    struct run *run = expect_unchanged(
        RUN(command, argument, .folder = folder, .env = {"CTXSAN_DIR", "CTXSAN_VERBOSITY=notes"}));
    expect_status(run, 0);
    expect_text(run, "stderr", run->err, "");
    EXPECT(run, rmdir(folder) == 0);
}

Test(invisible, ls) {
    check_no_trace("ls -A", ".");
}

Test(invisible, bash) {
    check_no_trace("bash -c", "ls /proc/$$/task | wc -l; (ls /proc/self/fd); exec true");
}

Test(invisible, python) {
    check_no_trace("python3 -c", "import ctypes, os; print(ctypes.CDLL('libc.so.6').abs(-3), "
                                 "len(os.listdir('/proc/self/task')))");
}

Test(invisible, errno_is_kept) {
    struct run *run = expect_unchanged(RUN("hostile errno_kept"));
    EXPECT(run, !strstr(run->out, ": 0\n"));
}

Test(invisible, errno_is_kept_when_the_log_fails) {
    expect_unchanged(RUN("hostile errno_kept", .logs = "/dev/null/logs"));
}

static const char *without_queries(const char *journal) {
    static const char *const queries[] = {"driver: cuDeviceGet",
                                          "driver: cuCtxGet",
                                          "driver: cuGreenCtxGet",
                                          "driver: cuPointerGet",
                                          "driver: cuDevicePrimaryCtxGetState",
                                          "driver: cuStreamIsCapturing",
                                          "driver: cuStreamGetFlags",
                                          "driver: cuFuncGetName",
                                          "driver: cuStreamGetCaptureInfo",
                                          "driver: cuGraphGetNodes",
                                          "driver: stand_in_identify"};
    const char *kept = "";
    for (char *rest = format("%s", journal); rest;) {
        const char *line = strsep(&rest, "\n");
        bool is_query = false;
        for (size_t i = 0; i < COUNT(queries); i++)
            is_query |= strstr(line, queries[i]) == line;
        if (!is_query)
            kept = format("%s%s\n", kept, line);
    }
    return kept;
}

/* The journal also has a line for each question about a dead handle. */
Test(invisible, driver_sees_only_added_queries_of_live_handles) {
    static const char *const names[] = {
#define SCENARIO(name, findings) #name,
#include "tests/e2e/scenarios.def"
#undef SCENARIO
    };
    for (size_t i = 0; i < COUNT(names); i++) {
        struct run *run = RUN("scenarios", names[i], .env = {"SIM_CUDA_JOURNAL=1"});
        EXPECT(run, strstr(run->out, "driver: cuInit\n"));
        expect_text(run, "the driver's journal", without_queries(run->out),
                    without_queries(run_natively(run)->out));
    }
}
