/* The route of a program that is linked to the driver. Its argument is a CUDA version. */
#include "tests/programs/common/exercise.h"
#include "tests/programs/common/program.h"

/* Weak, since a real driver lacks some of the stand-in's functions. */
#define FUNCTION(name, suffix, version) __attribute__((weak)) void name##suffix(void);
#include "tools/sim/functions.def"
#undef FUNCTION

static void *find_linked(const char *name, int version, bool per_thread) {
    static void *const addresses[] = {
#define FUNCTION(name, suffix, version) name##suffix,
#include "tools/sim/functions.def"
#undef FUNCTION
    };
    return addresses[export_index(name, version, per_thread)];
}

PROGRAM(linked) {
    exercise(find_linked, (int)number_argument(0));
}
