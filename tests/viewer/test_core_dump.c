/* Real GPU core dumps, joined to logs with several suspects. */
#include "tests/viewer/shell.h"

#include <stdio.h>

SHELL_SUITE(core_dump);

#define SH ". \"$ROOT/tests/viewer/core-dump.sh\"; "
#define TRAPS "dump graph; killed 'trap(1; 2), trap(2; 3), trap(3; 4)'"

Test(core_dump, arguments_choose_among_launches_of_one_kernel) {
    expect_exactly(SH TRAPS "; story", "*cause 20, faulted 27, noticed 40");
    expect_output("ctxsan report .", 1, "a trap in kernel wait_for_peer killed the context",
                  "kernels/faults.cu:27", "27 | __trap();");
    expect_absent("suspect", "train.py:10", "train.py:30");
}

Test(core_dump, an_assertion_is_at_the_users_line) {
    expect_exactly(SH "dump assert; killed 'trap(1; 2), launch(2; \"_Z5embedPfi\"; 64; null), "
                      "launch(3; \"_Z5embedPfi\"; 2; null)'; story",
                   "*cause 30, faulted 17, noticed 40");
    expect_exactly("query '.findings[0].events[1] | [.exception, .grid_id, .block_index, "
                   ".thread_index, [.stack[].function]]' .",
                   "[\"a failed assertion\",4,[0,0,0],[1,0,0],[\"look_up\"]]");
}

Test(core_dump, a_grid_that_has_gone_leaves_its_kernel_and_inlined_line) {
    expect_exactly(SH
                   "dump address; killed 'trap(1; 2), launch(2; \"_Z7scatterPfli\"; 8; \"00\")'; "
                   "story",
                   "*cause 20, faulted 8, noticed 40");
    expect_exactly("query '[.findings[0].events[1].stack[] | .function, .line, .inlined]' .",
                   "[\"put\",8,true,\"scatter\",13,null]");
    expect_exactly(SH "killed 'launch(1, 3; \"_Z7scatterPfli\"; 8; \"00\"), trap(2; 2)'; story",
                   "suspect 10, suspect 30, faulted 8, *noticed 40");
}

Test(core_dump, launches_that_it_cannot_tell_apart_all_stay) {
    expect_exactly(SH "dump graph; killed 'trap(1; 3), trap(2; 4), trap(3; 3)'; story",
                   "suspect 10, suspect 30, faulted 27, *noticed 40");
    expect_output("ctxsan report .", 1, "2 suspects", "cannot tell them apart");
    expect_exactly(SH "killed 'trap(1; 3), (trap(2; 4) | del(.parameters))'; story",
                   "suspect 10, suspect 20, faulted 27, *noticed 40");
    expect_exactly(SH "killed 'trap(2; 3), trap(2; 3)'; story",
                   "*cause 20, faulted 27, noticed 40");
}

Test(core_dump, a_cause_that_it_contradicts_is_not_blamed) {
    expect_exactly(SH "dump assert; killed 'trap(1; 3) | .role = \"cause\"' '.cause = 0'; story",
                   "suspect 10, faulted 17, *noticed 40");
    expect_output("ctxsan report .", 1, "cannot tell which launch", "embed<<<1, 2>>>");
}

Test(core_dump, after_an_overflow_nothing_is_certain) {
    expect_exactly(SH TRAPS " '.overflowed = true'; story", "suspect 20, faulted 27, *noticed 40");
}

Test(core_dump, a_kernel_keeps_its_own_graphs_launch) {
    expect_exactly(SH "dump graph; killed '(trap(1; 2) | .graph_launch = 2), (trap(2; 3) | "
                      ".graph_launch = 3), event(3, 5; \"graph launched\")'; story",
                   "*cause 20, faulted 27, graph launched 50, noticed 40");
    expect_exactly("query '.findings[0].events[0].graph_launch' .", "2");
}

Test(core_dump, only_a_free_that_the_cause_points_into_is_told) {
    given(SH "dump misaligned; killed 'launch(1; \"_Z4fillP6float4\"; 1; \"0010000000000000\"), "
             "launch(2; \"_Z4fillP6float4\"; 1; \"0400e0333e7f0000\"), "
             "event(3; \"freed\") + {address: \"0x1000\", size: 64}, "
             "event(5; \"freed\") + {address: \"0x7f3e33e00000\", size: 1048576}'");
    expect_exactly(SH "story", "*cause 20, faulted 31, freed 50, noticed 40");
    expect_output("ctxsan report .", 1, "a misaligned address", "was given 0x7f3e33e00004");
    expect_exactly(SH "rm a.core; story",
                   "suspect 10, suspect 20, freed 30, freed 50, *noticed 40");
}

Test(core_dump, without_one_the_suspects_stay_and_the_report_says_why) {
    static const char *const cases[][2] = {
        {"rm a.core", "a.core is missing; the driver gives some up"},
        {": >a.core", "is cut short"},
        {"truncate -s -100 a.core", "is cut short"},
        {"truncate -s 100000 a.core", "is cut short"},
        {"cp /bin/sh a.core", "is not a GPU core dump"},
        {"rm a.core; mkfifo a.core", "is not a regular file"},
        {"killed 'trap(1, 2, 3; 3)' '.core_dump = $cwd + \"/a.core\"'", "written by another run"},
        {"killed 'trap(1, 2, 3; 3)' 'del(.core_dump) | .no_dump = \"of X\"'",
         "no core dump, as of X"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        char script[512];
        snprintf(script, sizeof script, SH "rm -f a.core; " TRAPS "; %s; story; ctxsan report .",
                 cases[i][0]);
        expect_output(script, 1, "suspect 10, suspect 20, suspect 30, *noticed 40", cases[i][1]);
    }
}

Test(core_dump, a_source_that_has_changed_is_not_quoted) {
    expect_output(SH TRAPS "; sed -i '1i //' kernels/faults.cu; ctxsan report .", 1,
                  "faults.cu:27");
    expect_absent("27 |");
}

Test(core_dump, every_format_has_the_kernels_line) {
    given(SH TRAPS);
    expect_exactly("for format in text html trace sarif; do ctxsan report --format $format . | "
                   "grep -qF '__trap();' || echo $format; done",
                   "");
    expect_exactly("ctxsan report --format sarif . | jq -c '[.runs[0].results[0] | .locations[0], "
                   ".codeFlows[].threadFlows[].locations[].location | "
                   ".physicalLocation.region.startLine]'",
                   "[20,20,27,40]");
}
