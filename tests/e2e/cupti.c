/* CUPTI's IDs: the real ones on a real driver, and the stand-in's otherwise. */
#include "tests/support/findings.h"

#include <stdlib.h>

/* On a real driver, the copy that the shim finds by itself. */
static const char *cupti_path(void) {
    return on_real_driver()
               ? text_of(
                     record_of(RUN("scenarios balanced", .env = {"CTXSAN_CUPTI=eager"}), "cupti"),
                     "path")
               : target_path("sim/libcupti-stand-in.so");
}

/* The program loads CUPTI itself, and the shim must then use that copy. */
static struct run *run_with_own_cupti(const char *command) {
    return RUN(command, cupti_path(), .env = {"CTXSAN_CUPTI=eager"});
}

static long printed_id(const struct run *run, const char *kind) {
    const char *line = strstr(format("\n%s", run->out), format("\n%s=", kind));
    if (!line)
        fail(run, "the program printed no ID of a %s", kind);
    return strtol(strchr(line, '=') + 1, NULL, 10);
}

static const cJSON *context_of(struct run *run, const char *kind) {
    const cJSON *context = first_with(member(only_process(run), "contexts"), "kind", kind);
    if (!context)
        fail(run, "expected a %s context in the report", kind);
    return context;
}

/* The last that the log says of a context's `field`. */
static long logged_identity(struct run *run, const char *kind, const char *field) {
    long id = number_of(first_with(records_of(run), "kind", kind), "id"), value = -1;
    const cJSON *record;
    cJSON_ArrayForEach (record, records_of(run))
        if ((has_text(record, "type", "context") && number_of(record, "id") == id) ||
            (has_text(record, "type", "identity") && number_of(record, "context") == id))
            value = number_of(record, field);
    return value;
}

Test(cupti, every_kind_of_context_has_its_ids) {
    static const char *const kinds[] = {"created", "primary", "green"};
    struct run *run = run_with_own_cupti("cases cupti_contexts");
    expect_status(run, 0);
    for (size_t i = 0; i < COUNT(kinds); i++) {
        long id = printed_id(run, kinds[i]);
        EXPECT(run, logged_identity(run, kinds[i], "cupti_context") == id);
        EXPECT(run, logged_identity(run, kinds[i], "cupti_device") == 0);
        EXPECT(run, number_of(context_of(run, kinds[i]), "driver_id") == id);
        /* A report never shows the stand-in's IDs as real ones. */
        const cJSON *cupti = member(context_of(run, kinds[i]), "cupti");
        EXPECT(run, number_of(cupti, "context_id") == (on_real_driver() ? id : -1));
    }
    EXPECT(run, number_of(first_with(records_of(run), "kind", "green"), "sm_count") == 16);
}

Test(cupti, version_thread_ids_and_clock_are_logged) {
    struct run *run = RUN("scenarios balanced", .env = {format("CTXSAN_CUPTI=%s", cupti_path())});
    const cJSON *cupti = record_of(run, "cupti");
    EXPECT(run,
           on_real_driver() ? number_of(cupti, "version") > 0 : number_of(cupti, "version") == 0);
    EXPECT(run, has_text(cupti, "thread_id_type", "pthread"));
    EXPECT(run,
           member(cupti, "clock_offset") && labs(number_of(cupti, "clock_offset")) < 1000000000);
    EXPECT(run, logged_identity(run, "created", "cupti_context") > 0);
}

Test(cupti, device_id_follows_the_device, .init = needs_stand_in) {
    struct run *run = RUN("cases copy_counts_as_work");
    EXPECT(run, logged_identity(run, "primary", "cupti_device") == 1);
}

static void expect_cited_id(struct run *run, const char *kind) {
    const cJSON *finding = first_with(records_of(run), "check", "use-after-destroy");
    const cJSON *resource = first_with(member(finding, "resources"), "kind", kind);
    if (number_of(resource, "cupti_id") != printed_id(run, kind))
        fail(run, "expected the %s's ID in %s", kind,
             cJSON_PrintUnformatted(member(finding, "resources")));
}

Test(cupti, cited_stream_has_its_id) {
    expect_cited_id(run_with_own_cupti("cases cupti_stream"), "stream");
}

Test(cupti, cited_graph_has_its_id) {
    expect_cited_id(run_with_own_cupti("cases cupti_graph"), "graph");
}

Test(cupti, cited_graph_exec_and_node_have_their_ids) {
    struct run *run = run_with_own_cupti("cases cupti_graph_exec");
    expect_cited_id(run, "graph exec");
    expect_cited_id(run, "graph node");
}

Test(cupti, program_sees_its_own_last_error_and_may_finalize) {
    struct run *run = expect_unchanged(run_with_own_cupti("cases cupti_last_error"));
    expect_findings(run, "");
    EXPECT(run, count_records(run, "cupti") == 1);
}

static void check_without_cupti(const char *setting) {
    struct run *run = RUN("scenarios double_destroy", .env = {setting});
    expect_status(run, 0);
    expect_findings(run, "error double-destroy");
    const cJSON *context = context_of(run, "created");
    EXPECT(run, number_of(context, "driver_id") > 0 &&
                    number_of(member(context, "cupti"), "context_id") < 0);
    EXPECT(run, *text_of(record_of(run, "context"), "cupti_missing"));
}

Test(cupti, off_leaves_the_drivers_id_and_a_reason) {
    check_without_cupti("CTXSAN_CUPTI=off");
}

Test(cupti, missing_library_leaves_the_drivers_id_and_a_reason, .init = needs_stand_in) {
    check_without_cupti("CTXSAN_CUPTI=/absent/libcupti.so");
}

/* A toolkit's real CUPTI may be installed, and cannot work with the stand-in. */
Test(cupti, auto_is_harmless_on_the_stand_in, .init = needs_stand_in) {
    expect_findings(expect_unchanged(RUN("scenarios double_destroy", .env = {"CTXSAN_CUPTI"})),
                    "error double-destroy");
}

/* With no CUPTI on the loader's path, `auto` takes the one that is loaded. */
static struct run *run_lazily(const char *command) {
    return RUN(command, .env = {"CTXSAN_CUPTI=auto"},
               .preload_after = on_real_driver() ? NULL : cupti_path());
}

static const char *last_source(struct run *run, long id) {
    const char *source = "";
    const cJSON *record;
    cJSON_ArrayForEach (record, records_of(run))
        if ((has_text(record, "type", "context") && number_of(record, "id") == id) ||
            (has_text(record, "type", "identity") && number_of(record, "context") == id))
            source = text_of(record, "source");
    return source;
}

Test(cupti, a_healthy_program_is_not_asked_about) {
    struct run *run = run_lazily("scenarios balanced");
    EXPECT(run, !count_records(run, "cupti") && !strcmp(last_source(run, 1), "driver"));
    const cJSON *context = context_of(run, "created");
    EXPECT(run,
           number_of(member(context, "cupti"), "context_id") == number_of(context, "driver_id"));
    EXPECT(run, has_text(member(context, "cupti"), "source", "driver"));
}

static void expect_asked_late(const char *command) {
    struct run *run = run_lazily(command);
    EXPECT(run, count_records(run, "cupti") == 1 && !strcmp(last_source(run, 1), "cupti"));
    const cJSON *identity = first_with(records_of(run), "source", "cupti");
    EXPECT(run, number_of(identity, "cupti_context") == number_of(identity, "driver_id"));
}

Test(cupti, a_leak_is_asked_about_at_exit) {
    expect_asked_late("scenarios leak");
}

Test(cupti, an_error_is_asked_about_before_its_context_ends) {
    expect_asked_late("cases destroy_buried_on_other_thread");
}

Test(cupti, nothing_is_asked_while_a_constructor_runs, .init = needs_stand_in, .timeout = 20) {
    struct run *run = expect_unchanged(run_lazily("hostile constructor_waits_for_a_caller"));
    expect_findings(run, "error wrong-context");
    EXPECT(run, !count_records(run, "cupti"));
}
