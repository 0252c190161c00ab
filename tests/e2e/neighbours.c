/* Beside sanitizers and another allocator, a planted fault is still found. */
#include "tests/support/findings.h"

#define FINDINGS "error destroy-while-current @ended @set @created; error use-after-destroy @work"

TestSuite(neighbours, .init = needs_stand_in);

/* gcc's AddressSanitizer wants to be the first library, unless told not to mind. */
static void check_sanitized(const char *binary) {
    struct run *run =
        RUN(binary, "destroy_on_other_thread", .env = {"ASAN_OPTIONS=verify_asan_link_order=0"});
    const struct run *native = run_natively(run);
    if (native->status != 0)
        cr_skip_test("skipped: %s does not run on this kernel: %.200s", binary, native->err);
    expect_findings(expect_unchanged(run), FINDINGS);
    EXPECT(run, !strstr(run->err, "Sanitizer"));
}

Test(neighbours, address_sanitizer) {
    check_sanitized("scenarios-address");
}

Test(neighbours, thread_sanitizer) {
    check_sanitized("scenarios-thread");
}

Test(neighbours, jemalloc) {
    static const char jemalloc[] = "libjemalloc.so.2";
    if (*RUN("true", .native = true, .preload_before = jemalloc)->err)
        cr_skip_test("skipped: %s is not installed", jemalloc);
    expect_findings(
        expect_unchanged(RUN("scenarios destroy_on_other_thread", .preload_before = jemalloc)),
        FINDINGS);
    expect_findings(expect_unchanged(RUN("hostile thread_destructors", .preload_after = jemalloc)),
                    PLANTED_FAULT);
}
