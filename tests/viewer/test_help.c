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
        "{ ctxsan run --help; ctxsan report --help; } >help; sed 's/\\\\-/-/g' \"$MAN_PAGE\" >man; "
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
    expect_output("ctxsan ./app", 2, "\"./app\" is not a command");
    expect_output("ctxsan explain", 0, "green-unconverted");
    expect_output("ctxsan explain leaks", 2, "\"leaks\" is not a check");
    expect_output("ctxsan report --context two", 2, "not a whole number");
    given("test \"$(ctxsan --print-preload)\" -ef \"$STAGE/lib/libctxsan.so\"");
}

Test(help, doctor_on_a_working_machine) {
    expect_output("CTXSAN_FORBID=init CTXSAN_ON_ERROR=abort TMPDIR=$PWD ctxsan doctor sh", 0,
                  "libcuda.so.1: CUDA", "were both seen", "no IDs", "RTLD_DEEPBIND", "works here");
    expect_exactly("ls -A", "");
    expect_output("ASAN_OPTIONS=verify_asan_link_order=0 LD_PRELOAD=libm.so.6 ctxsan doctor", 0,
                  "also preloaded: libm.so.6");
}

Test(help, doctor_names_what_is_wrong) {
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
