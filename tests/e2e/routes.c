/* Every way of finding a driver function, for every version of the context calls. */
#include "tests/support/findings.h"

#include <unistd.h>

static void check_route(struct launch launch) {
    static const char *const calls[] = {"cuInit",
                                        "cuCtxCreate",
                                        "cuCtxDetach",
                                        "cuCtxPushCurrent",
                                        "cuCtxSetCurrent",
                                        "cuCtxDestroy",
                                        "cuGreenCtxCreate",
                                        "cuGreenCtxDestroy",
                                        "cuDevicePrimaryCtxRetain",
                                        "cuDevicePrimaryCtxRelease",
                                        "cuDevicePrimaryCtxReset"};
    struct run *run = run_launch(launch);
    expect_status(run, 0);
    /* A missed attach, pop or conversion leaves no record, but would give another finding. */
    expect_findings(run, "error double-destroy x1 @again; warning unbalanced-pop x1 @popped; error "
                         "no-context x1 @per_thread");
    for (size_t i = 0; i < COUNT(calls); i++)
        if (!first_with(records_of(run), "call", calls[i]))
            fail(run, "expected %s in the log", calls[i]);
    EXPECT(run, count_records(run, "gap") == 0);
    if (!on_real_driver())
        expect_unchanged(run);
}

/* The versions at which the context calls change. A real driver gets only today's. */
#define ROUTE(name, program)                                                                      \
    Test(routes, name##_2000, .init = needs_stand_in) {                                           \
        check_route((struct launch){.command = program " 2000"});                                 \
    }                                                                                             \
    Test(routes, name##_4000, .init = needs_stand_in) {                                           \
        check_route((struct launch){.command = program " 4000"});                                 \
    }                                                                                             \
    Test(routes, name##_11040, .init = needs_stand_in) {                                          \
        check_route((struct launch){.command = program " 11040"});                                \
    }                                                                                             \
    Test(routes, name##_12050) {                                                                  \
        check_route((struct launch){.command = program " 12050"});                                \
    }                                                                                             \
    Test(routes, name##_unoptimised, .init = needs_stand_in) {                                    \
        check_route((struct launch){.command = program " 13000", .shim = "O0/lib/libctxsan.so"}); \
    }

ROUTE(linked, "cases linked")
ROUTE(dlsym, "lookups dlsym")
ROUTE(default_scope, "lookups default_scope")
ROUTE(first_resolver, "lookups first_resolver")
ROUTE(second_resolver, "lookups second_resolver")
ROUTE(resolved_resolver, "lookups resolved_resolver")

/* The address then tells the shim nothing, so it must go by name and version. */
Test(routes, resolver_gives_a_profilers_addresses, .init = needs_stand_in) {
    static const char *const versions[] = {"2000", "4000", "11040", "12050"};
    for (size_t i = 0; i < COUNT(versions); i++)
        check_route((struct launch){.command = "lookups resolved_resolver",
                                    .argument = versions[i],
                                    .preload_after = target_path("tests/libprofiler.so")});
}

/* Nsight Compute gives its own handle to some callers of dlopen, and the driver's to others. */
Test(routes, dlopen_gives_a_profilers_handle, .init = needs_stand_in) {
    static const char *const routes[] = {"cases linked 12050", "lookups dlsym 12050",
                                         "lookups resolved_resolver 12050"};
    const char *interposer = target_path("tests/libinterposer.so");
    for (size_t i = 0; i < 2 * COUNT(routes); i++) {
        struct launch launch = {.command = routes[i / 2],
                                .env = {i % 2 ? "INTERPOSER_SPARES_PROGRAM=1" : NULL},
                                .preload_after = interposer};
        check_route(launch);
        launch.preload_after = NULL;
        launch.preload_before = interposer;
        /* From in front of the shim, its frame is every call's site. */
        expect_findings(expect_unchanged(run_launch(launch)),
                        "error double-destroy x1; warning unbalanced-pop x1; error no-context x1");
    }
}

Test(routes, per_thread_form_reaches_the_driver, .init = needs_stand_in) {
    struct run *run = RUN("lookups second_resolver 13000", .env = {"SIM_CUDA_JOURNAL=1"});
    EXPECT(run, strstr(run->out, "driver: cuStreamSynchronize_ptsz\n"));
}

Test(routes, resolver_misses_pass_through) {
    expect_unchanged(RUN("lookups resolver_misses"));
}

Test(routes, unknown_function_works_and_is_logged_as_a_gap, .init = needs_stand_in) {
    struct run *run = expect_unchanged(RUN("lookups future_function"));
    const cJSON *gap = record_of(run, "gap");
    EXPECT(run, has_text(gap, "name", "cuStandInFutureCall") && number_of(gap, "version") == 13000);
}

static void needs_binary(const char *name) {
    if (access(target_path(format("tests/%s", name)), X_OK) != 0)
        cr_skip_test("skipped: %s needs a toolkit's CUDA runtime for this architecture", name);
}

/* On the stand-in the runtime gives up after cuInit, which it has found through its look-ups. */
static void check_runtime(const char *name) {
    needs_binary(name);
    struct run *run = expect_unchanged(RUN(name));
    EXPECT(run, has_text(record_of(run, "init"), "call", "cuInit"));
    EXPECT(run, count_records(run, "gap") == 0);
    expect_findings(run, "");
}

static void check_runtime_without_driver(const char *name) {
    needs_binary(name);
    if (RUN("scenarios", .native = true, .driver = DRIVER_NONE)->status == 0)
        cr_skip_test("skipped: this machine has a driver");
    struct run *run = expect_unchanged(RUN(name, .driver = DRIVER_NONE));
    expect_status(run, 1);
    expect_text(run, "stderr", run->err, "");
    EXPECT(run, count_logs(run) == 0);
}

Test(routes, static_runtime) {
    check_runtime("runtime-static");
}

Test(routes, shared_runtime) {
    check_runtime("runtime-shared");
}

Test(routes, static_runtime_without_driver) {
    check_runtime_without_driver("runtime-static");
}

Test(routes, shared_runtime_without_driver) {
    check_runtime_without_driver("runtime-shared");
}
