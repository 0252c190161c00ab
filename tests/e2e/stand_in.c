/* The stand-in driver answers the publicly reported faults as a real one did: an H200 with driver
 * 580.178.04. The two programs that need a second GPU were recorded on the stand-in itself. */
#include "tests/support/findings.h"

#define ANSWERS "tests/programs/cases/answers.txt"

Test(stand_in, answers_as_recorded) {
    const char *all = read_text(ANSWERS);
    cr_assert(all, "cannot read %s: run the suite from the repository's root", ANSWERS);
    for (const char *heading = all, *next; heading; heading = next ? next + 1 : NULL) {
        const char *start = strchr(heading, '\n') + 1;
        const char *name = format("%.*s", (int)(start - heading - 4), heading + 3);
        next = strstr(start, "\n== ");
        const struct run *run = RUN("cases", name, .native = true, .driver = DRIVER_STAND_IN);
        expect_text(run, "the stand-in's answers", format("%s  exit %d\n", run->out, run->status),
                    next ? format("%.*s", (int)(next + 1 - start), start) : start);
    }
}
