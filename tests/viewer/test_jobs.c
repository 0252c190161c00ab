/* Which logs make one run, given the variables that launchers set; and which of them still run.
 * tests/clients/test_job.py uses the real MPI launchers. */
#include "tests/viewer/shell.h"

static void open_with_program(void) {
    shell_open();
    given("build hindered \"$PROGRAMS/hindered.c\"");
}

TestSuite(jobs, .init = open_with_program, .fini = shell_close);

/* task VARIABLE=VALUE... COMMAND: as a launcher would start it. */
#define TASK "shim=$(ctxsan --print-preload); task() { env LD_PRELOAD=\"$shim\" \"$@\"; }; "
/* rank N SIZE [VARIABLE=VALUE...] COMMAND: of an Open MPI job whose ID is always the same. */
#define RANK                                                                                     \
    TASK "rank() { task PMIX_NAMESPACE=7 OMPI_COMM_WORLD_RANK=$1 OMPI_COMM_WORLD_LOCAL_RANK=$1 " \
         "OMPI_COMM_WORLD_SIZE=$2 \"${@:3}\"; }; "
#define STEP "SLURM_JOB_ID=77 SLURM_STEP_ID=0 SLURM_STEP_NUM_TASKS=2 "
#define RUNS                                                                                   \
    "ctxsan report --list-runs | awk 'NR > 1 { print $1, $5 }' | sed 's/^auto-[^ ]*/auto/' | " \
    "xargs"

#define PLACEMENT(name, variables, wanted)                                               \
    Test(jobs, placement_##name) {                                                       \
        expect_exactly(TASK "task " variables " ./hindered; "                            \
                            "query '.processes[0] | [.rank, .local_rank, .world_size]'", \
                       wanted);                                                          \
    }

PLACEMENT(batch_script, "SLURM_JOB_ID=77 SLURM_PROCID=0 SLURM_LOCALID=0 SLURM_NTASKS=8",
          "[null,null,null]")
PLACEMENT(shell_of_salloc,
          "SLURM_JOB_ID=77 SLURM_STEP_ID=4294967290 SLURM_PROCID=0 SLURM_LOCALID=0",
          "[null,null,null]")
PLACEMENT(step, STEP "SLURM_PROCID=0 SLURM_LOCALID=0 SLURM_NTASKS=8", "[0,0,2]")
PLACEMENT(step_from_a_shell, STEP "SLURM_PTY_PORT=4040 SLURM_PROCID=0 SLURM_LOCALID=0", "[0,0,2]")
PLACEMENT(rank_alone_borrows_nothing, STEP "SLURM_PROCID=1 SLURM_LOCALID=0 RANK=5", "[5,null,null]")
PLACEMENT(local_rank_alone_borrows_nothing, STEP "SLURM_PROCID=1 SLURM_LOCALID=0 LOCAL_RANK=3",
          "[null,3,null]")
PLACEMENT(copy_of_the_launchers_rank, STEP "SLURM_PROCID=1 SLURM_LOCALID=0 RANK=1", "[1,0,2]")
PLACEMENT(srun_with_pmi, STEP "SLURM_PROCID=1 SLURM_LOCALID=0 PMI_RANK=1 PMI_SIZE=2", "[1,0,2]")
PLACEMENT(mpich_with_a_port, "PMI_ID=3 MPI_LOCALRANKID=1", "[3,1,null]")

Test(jobs, a_batch_script_breaks_no_rule_of_local_ranks) {
    expect_output("echo 'import ctypes as c; d = c.CDLL(\"libcuda.so.1\"); d.cuInit(0); "
                  "d.cuDevicePrimaryCtxRetain(c.byref(c.c_void_p()), 1)' | "
                  "SLURM_JOB_ID=77 SLURM_PROCID=0 SLURM_LOCALID=0 "
                  "ctxsan run --devices local-rank python3 -",
                  0, "0 errors", "CTXSAN_DEVICES was not checked");
}

Test(jobs, missing_ranks_are_counted_and_fail_only_on_request) {
    given(RANK "rank 0 6 ./hindered; rank 4 6 ./hindered");
    expect_output("ctxsan report", 0, "4 of 6 ranks have no log");
    expect_output("ctxsan report --require-all-ranks", 3, "ranks 1-3, 5 of 6");
    expect_output("ctxsan report --require-all-ranks --allow-incomplete", 3, "have no log");
    expect_exactly("query .coverage.missing_ranks", "4");
    expect_output("ctxsan report --require-all-ranks --rank 4", 0, "0 errors");
    given(RANK "for n in 1 2 3 5; do rank $n 6 ./hindered; done");
    expect_output("ctxsan report --require-all-ranks", 0, "0 errors");
}

Test(jobs, a_requeued_job_is_a_new_run) {
    expect_exactly(TASK "task " STEP "SLURM_PROCID=0 ./hindered; "
                        "task " STEP "SLURM_PROCID=1 SLURM_RESTART_COUNT=1 ./hindered; " RUNS,
                   "slurm-77.0 1 slurm-77.0-restart1 1");
}

Test(jobs, each_program_of_an_interactive_step_is_a_run) {
    expect_exactly(TASK "for i in 1 2; do task SLURM_JOB_ID=77 SLURM_STEP_ID=0 SLURM_PROCID=0 "
                        "SLURM_STEP_NUM_TASKS=1 SLURM_PTY_PORT=4040 ./hindered; done; " RUNS,
                   "auto 1 auto 1");
}

Test(jobs, a_repeated_job_id_is_a_new_run) {
    given(RANK "rank 0 2 ./hindered fault; rank 1 2 ./hindered; "
               "rank 1 2 ./hindered; rank 0 2 ./hindered");
    expect_exactly(RUNS, "mpi-7~1 2 mpi-7 2");
    expect_output("ctxsan report --require-all-ranks", 0, "0 errors");
    expect_output("ctxsan report --run mpi-7~1", 1, "1 error");
}

Test(jobs, a_rank_that_the_earlier_launch_lacked_joins_the_later) {
    given(RANK "rank 0 2 ./hindered; rank 1 2 ./hindered fault; rank 0 2 ./hindered; "
               "for log in $(ls -v ctxsan-reports/*.jsonl | head -1); do "
               "sed -i '1s/\"start_sec\":[0-9]*/\"start_sec\":1000/' $log; done");
    expect_exactly(RUNS, "mpi-7~1 1 mpi-7 2");
}

Test(jobs, the_programs_of_one_rank_stay_in_one_run) {
    given(RANK
          "rank 0 2 sh -c './hindered fault; ./hindered; true'; "
          "rank 1 2 LD_PRELOAD= sh -c \"export LD_PRELOAD=$shim; ./hindered; ./hindered; true\"");
    expect_exactly(RUNS, "mpi-7 4");
}

Test(jobs, restarted_workers_stay_with_the_attempt_that_failed) {
    expect_exactly(TASK "for n in 0 1; do task TORCHELASTIC_RUN_ID=a RANK=0 "
                        "TORCHELASTIC_RESTART_COUNT=$n ./hindered; done; " RUNS,
                   "torchrun-a 2");
}

Test(jobs, nodes_of_torchrun_or_deepspeed_meet_at_their_master) {
    expect_exactly(TASK "for n in 0 1; do task sh -c \"MASTER_ADDR=localhost MASTER_PORT=29500 "
                        "WORLD_SIZE=2 LOCAL_SIZE=1 RANK=$n ./hindered; true\"; done; " RUNS,
                   "torch-localhost:29500 2");
}

Test(jobs, intel_mpi_has_an_id_of_its_own) {
    expect_exactly(TASK "for n in 0 1; do task I_MPI_HYDRA_UUID=9a51 PMI_RANK=$n ./hindered; "
                        "done; " RUNS,
                   "mpi-9a51 2");
}

/* DeepSpeed gives another node the variables that start with PYTHON, and its .deepspeed_env. */
Test(jobs, the_runs_options_reach_a_node_of_deepspeed) {
    expect_output("ctxsan run --dir logs --checks double-destroy=warning --fail-on warning sh -c "
                  "'env -i $(env | grep \"^PYTHON\\|^LD_\") ./hindered fault'",
                  1, "0 errors, 1 warning");
}

Test(jobs, a_rank_that_was_not_told_the_run_joins_it_by_its_job) {
    expect_output("export PMIX_NAMESPACE=7 OMPI_COMM_WORLD_SIZE=2; ctxsan run sh -c '"
                  "OMPI_COMM_WORLD_RANK=0 ./hindered; env -i $(env | grep \"^LD_\\|^PMIX\") "
                  "OMPI_COMM_WORLD_RANK=1 ./hindered fault'",
                  1, "1 error", "2 processes");
}

Test(jobs, run_does_not_take_over_an_earlier_program_of_its_step) {
    expect_output(TASK "SLURM_JOB_ID=77 SLURM_STEP_ID=0 SLURM_PROCID=0 sh -c "
                       "\"LD_PRELOAD=$shim ./hindered fault; ctxsan run ./hindered; exit \\$?\"",
                  0, "0 errors");
}

Test(jobs, run_as_each_rank_reports_on_itself_and_makes_one_run) {
    expect_exactly(RANK "rank 0 2 LD_PRELOAD= ctxsan run ./hindered fault 2>/dev/null; echo $?; "
                        "rank 1 2 LD_PRELOAD= ctxsan run --require-all-ranks ./hindered "
                        "2>/dev/null; echo $?; " RUNS,
                   "1\n0\nmpi-7 2");
}

Test(jobs, the_command_is_the_one_that_was_typed) {
    given("ctxsan run ./hindered retitle");
    expect_exactly("query '.processes[0].command | tostring | test(\"hindered.+retitle\")'",
                   "true");
    given("ctxsan run env A=1 sh -c './hindered; true' suite");
    expect_output("ctxsan report --list-runs", 0, "sh -c './hindered; true' suite");
    expect_absent("env A=1", "junk");
    expect_output("ctxsan report --notes", 0, "sh -c './hindered; true' suite");
}

#define LIVE_SERVER                                                             \
    "build server \"$PROGRAMS/server.c\" && mkfifo orders && "                  \
    "\"$CC\" -shared -fPIC -o no_locks.so \"$PROGRAMS/no_locks.c\"; "           \
    "LD_PRELOAD=$(ctxsan --print-preload):$PWD/no_locks.so ./server <orders & " \
    "exec 3>orders; printf + >&3; await grep -r '\"type\":\"context\"' ctxsan-reports; "
#define STATE                                                        \
    "query '[.processes[0].ending, [.findings[] | select(.check == " \
    "\"context-leak\").severity]]'; "

Test(jobs, life_shows_without_a_lock) {
    expect_exactly(LIVE_SERVER STATE "{ kill -KILL $!; wait $!; } 2>/dev/null; " STATE,
                   "[\"running\",[]]\n[\"unknown\",[\"warning\"]]");
}

Test(jobs, a_rank_on_another_machine_is_not_taken_for_dead) {
    given(LIVE_SERVER "kill -KILL $!; wait; log=$(echo ctxsan-reports/*.jsonl); "
                      "jq -c 'if .format then .host = \"far\" | .boot = \"other\" else . end' $log "
                      ">copy.jsonl; cat copy.jsonl >$log");
    expect_output("ctxsan report --fail-on warning", 0, "0 warnings", "may still be running");
    expect_output("ctxsan report --fail-on warning copy.jsonl", 1, "warning[context-leak]");
    expect_output("echo '{\"type\":\"exit\",\"status\":0}' | tee -a ctxsan-reports/*.jsonl; "
                  "ctxsan report",
                  1, "error[context-leak]");
}
