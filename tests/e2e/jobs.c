/* Processes that start others, and the ranks and devices of a job. */
#include "tests/support/findings.h"

TestSuite(jobs, .init = needs_stand_in);

/* The fault is the second process's, and one report must hold both. */
static void check_two_processes(const char *program) {
    struct run *run = expect_unchanged(RUN("cases", program));
    expect_findings(run, "error double-destroy x1 @again");
    EXPECT(run, count_logs(run) == 2);
    EXPECT(run, cJSON_GetArraySize(member(report_of(run), "processes")) == 2);
}

Test(jobs, exec) {
    check_two_processes("exec_another");
}

Test(jobs, fork_and_exec) {
    check_two_processes("fork_and_exec_another");
}

Test(jobs, vfork_and_exec) {
    check_two_processes("vfork_another");
}

Test(jobs, spawn) {
    check_two_processes("spawn_another");
}

Test(jobs, shell_that_never_calls_cuda_ties_a_run_together) {
    const char *binary = target_path("tests/scenarios");
    struct run *run =
        RUN("sh -c", format("'%s' double_destroy; '%s' double_destroy", binary, binary));
    expect_findings(run, "error double-destroy x2");
}

Test(jobs, forked_child_has_its_own_log_and_none_of_its_parents_contexts) {
    struct run *run = RUN("scenarios use_after_fork");
    const cJSON *process;
    int contexts = 0;
    EXPECT(run, count_logs(run) == 2);
    cJSON_ArrayForEach (process, member(report_of(run), "processes"))
        contexts += cJSON_GetArraySize(member(process, "contexts"));
    EXPECT(run, contexts == 1);
}

Test(jobs, idle_forked_child_has_no_log) {
    struct run *run = RUN("cases child_ignores_parents_context");
    EXPECT(run, count_logs(run) == 1);
}

#define RANKS(launcher, ...)                                          \
    Test(jobs, ranks_from_##launcher) {                               \
        check_ranks(RUN("scenarios balanced", .env = {__VA_ARGS__})); \
    }

static void check_ranks(struct run *run) {
    EXPECT(run, number_of(only_process(run), "rank") == 11);
    EXPECT(run, number_of(record_of(run, "header"), "local_rank") == 3);
}

RANKS(torchrun, "RANK=11", "LOCAL_RANK=3")
RANKS(open_mpi, "OMPI_COMM_WORLD_RANK=11", "OMPI_COMM_WORLD_LOCAL_RANK=3")
RANKS(mpich, "PMI_RANK=11", "MPI_LOCALRANKID=3")
RANKS(slurm, "SLURM_PROCID=11", "SLURM_LOCALID=3")
RANKS(torchrun_within_slurm, "SLURM_PROCID=1", "SLURM_LOCALID=0", "RANK=11", "LOCAL_RANK=3")

Test(jobs, no_launcher_means_no_rank) {
    struct run *run = RUN("scenarios balanced");
    EXPECT(run, !member(only_process(run), "rank"));
}

Test(jobs, launchers_job_id_joins_ranks_and_their_shared_fault) {
    struct run *run = RUN("scenarios double_destroy",
                          .env = {"SLURM_JOB_ID=77", "SLURM_STEP_ID=0", "SLURM_PROCID=0"});
    run = RUN("scenarios double_destroy",
              .env = {"SLURM_JOB_ID=77", "SLURM_STEP_ID=0", "SLURM_PROCID=1"},
              .logs = run->launch.logs);
    expect_findings(run, "error double-destroy x2");
}

static const char *uuid_of_first_visible(const char *setting) {
    return text_of(
        record_of(RUN("scenarios balanced", .env = {"SIM_CUDA_DEVICES=4", setting}), "device"),
        "uuid");
}

Test(jobs, devices_are_told_apart_by_uuid) {
    const char *third = uuid_of_first_visible("CUDA_VISIBLE_DEVICES=2");
    cr_assert_str_eq(third, uuid_of_first_visible("CUDA_VISIBLE_DEVICES=2,0"));
    cr_assert_str_neq(third, uuid_of_first_visible("CUDA_VISIBLE_DEVICES=0,2"));
}
