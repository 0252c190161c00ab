/* explain, doctor, and that the help, the man page and the docs keep up with the tables. */
#include "tests/viewer/shell.h"

#include "lib/common/checks.h"

#include <stdlib.h>

SHELL_SUITE(help);

/* Each gives its own check's name, and the right one nothing above a note. */
#define CHECK(id, name, severity, traits, summary)                                            \
    Test(help, examples_of_##id) {                                                            \
        setenv("CHECK", name, true);                                                          \
        expect_exactly("\"$ROOT/tests/viewer/run-example.sh\" $CHECK 1 && "                   \
                       "query 'any(.findings[]; .check == env.CHECK)'",                       \
                       "true");                                                               \
        expect_exactly(                                                                       \
            "\"$ROOT/tests/viewer/run-example.sh\" $CHECK 2 && query '.processes[0].status, " \
            "[.findings[] | select(.check == env.CHECK or .severity != \"note\").message]'",  \
            "0\n[]");                                                                         \
        expect_output("ctxsan explain $CHECK", 0, summary, "Wrong:", "Right:");               \
    }
#include "lib/common/checks.def"
#undef CHECK

Test(help, the_page_of_checks_is_current) {
    expect_exactly(
        "ctxsan explain all | diff - \"$ROOT/docs/checks.md\" || echo run: make docs/checks.md",
        "");
}

Test(help, every_flag_is_in_the_help_the_man_page_and_the_docs) {
    expect_exactly(
        "for c in run report status; do ctxsan $c --help; done >help; sed 's/\\\\-/-/g' "
        "\"$MAN_PAGE\" >man; "
        "cat \"$ROOT/docs/reports.md\" >docs; for flag in $(grep -hE '^(FLAG|OPTION)' "
        "\"$ROOT\"/{tools/ctxsan/commands/flags,lib/common/options}.def | cut -d'\"' -f2); do "
        "grep -L -e \"--$flag\" help man $(grep -qF \\\"$flag\\\" "
        "\"$ROOT/tools/ctxsan/commands/flags.def\" && "
        "echo docs) | sed \"s/$/ lacks $flag/\"; done",
        "");
}

Test(help, the_man_page_renders_without_warnings) {
    require_command("groff");
    expect_exactly("groff -man -ww -z \"$MAN_PAGE\"", "");
    expect_output("cat \"$MAN_PAGE\"", 0, "CTXSAN_MAX_LOG", "stray\\-context", CTXSAN_VERSION);
    expect_absent("@");
}

Test(help, usage) {
    expect_exactly("ctxsan --version", "ctxsan " CTXSAN_VERSION);
    expect_output("ctxsan --help", 0, "ctxsan doctor", "Exit status");
    expect_output("ctxsan", 2, "Usage");
    expect_output("ctxsan ./app", 2, "\"./app\" is not a command", "ctxsan run -- ./app");
    expect_output("ctxsan sh -c 'exit 1'", 2, "ctxsan run -- sh -c 'exit 1'");
    expect_output("ctxsan --notes ./app", 2, "ctxsan run --notes ./app");
    expect_output("ctxsan reprot", 2, "see `ctxsan --help`");
    expect_output("ctxsan status --help", 0, "--watch", "text (default) or json");
    expect_output("ctxsan status --format html", 2, "not one of text, json");
    expect_output("ctxsan explain", 0, "green-unconverted");
    expect_output("ctxsan explain leaks", 2, "\"leaks\" is not a check");
    expect_output("ctxsan report --context two", 2, "not a whole number");
    given("test \"$(ctxsan --print-preload)\" -ef \"$STAGE/lib/libctxsan.so\"");
}

Test(help, an_error_is_explained_by_number_or_by_either_name) {
    expect_output("ctxsan explain 709", 0, "CUDA_ERROR_CONTEXT_IS_DESTROYED",
                  "cudaErrorContextIsDestroyed", "use-after-destroy", "destroy-while-current");
    expect_exactly("for word in 400 CUDA_ERROR_INVALID_HANDLE cudaErrorInvalidResourceHandle "
                   "invalid_handle 'invalid resource handle'; do ctxsan explain \"$word\" | cksum; "
                   "done | uniq | wc -l",
                   "1");
    expect_output("ctxsan explain cudaErrorAssert", 0, "710: ", "context-killed");
    expect_output("ctxsan explain 218", 0, "unexplained-failure");
    expect_output("ctxsan explain 9", 0, "cudaErrorInvalidConfiguration", "Only the runtime");
    expect_output("ctxsan explain 600", 0, "not a failure");
    expect_output("ctxsan explain out-of-memory", 0, "out-of-memory: ");
    expect_exactly("for word in 7090 -709 709x '' cudaError; do ctxsan explain \"$word\" "
                   "2>/dev/null; echo $?; done | sort -u",
                   "2");
}

Test(help, the_page_of_symptoms_has_each_error_that_a_check_explains) {
    expect_exactly("cd \"$ROOT\"; sed -n 's/^CAUSE(\\([A-Z_]*\\), \\([A-Z_]*\\),.*/\\1 \\2/p' "
                   "tools/ctxsan/commands/error_causes.def | while read -r result check; do "
                   "number=$(ctxsan explain CUDA_ERROR_$result | head -1 | cut -d: -f1); "
                   "grep -E \"^\\| ([0-9]+, )*$number[ ,]\" docs/symptoms.md | "
                   "grep -qi -- \"${check//_/-}\" || echo $number $check; done",
                   "");
}

Test(help, doctor_on_a_working_machine) {
    expect_output("CTXSAN_FORBID=init CTXSAN_ON_ERROR=abort TMPDIR=$PWD ctxsan doctor sh", 0,
                  "libcuda.so.1: CUDA", "were both seen", "no IDs", "RTLD_DEEPBIND", "works here");
    expect_exactly("ls -A", "");
    expect_output("ASAN_OPTIONS=verify_asan_link_order=0 LD_PRELOAD=libm.so.6 ctxsan doctor", 0,
                  "also preloaded: libm.so.6");
}

Test(help, doctor_knows_the_options_and_the_job) {
    expect_output("CTXSAN_FAULTS=exact RANK=3 LOCAL_RANK=1 WORLD_SIZE=8 ctxsan doctor", 0,
                  "dump core", "torch: rank 3, local rank 1, world size 8", "libnvidia-ml.so.1");
    expect_output("CTXSAN_DEVICES=local-rank ctxsan doctor", 0, "only where there is a local rank");
    expect_output("ASAN_OPTIONS=$ASAN_OPTIONS:verify_asan_link_order=0 "
                  "LD_PRELOAD=$SIM/libcupti-stand-in.so CTXSAN_CUPTI=auto ctxsan doctor",
                  0, "the stand-in CUPTI");
}

Test(help, doctor_names_what_is_wrong) {
    expect_output("CTXSAN_DIR=/dev/null ctxsan doctor", 1, "problem  logs", "not a folder");
    expect_output("CTXSAN_TYPO=1 ctxsan doctor", 1, "problem  variables", "CTXSAN_TYPO");
    expect_output("CUDA_VISIBLE_DEVICES= ctxsan doctor", 1, "problem  driver", "cuInit failed");
    expect_output("echo junk >libcuda.so.1; LD_LIBRARY_PATH=$PWD ctxsan doctor", 1,
                  "problem  driver", "skipped  interception");
}

Test(help, doctor_sees_a_shim_that_sees_nothing) {
    given("mkdir bin lib && cp \"$STAGE/bin/ctxsan\" bin && "
          "\"$CC\" -shared -xc -o lib/libctxsan.so /dev/null");
    expect_output("bin/ctxsan doctor", 1, "problem  interception", "saw 0 of 2");
}
