/* Fork and exit. */
#include "tests/programs/common/steps.h"

#include <sys/wait.h>
#include <unistd.h>

SCENARIO(use_after_fork) {
    create(&a);
    pid_t child = fork(); /* @forked */
    if (child == 0) {
        printf(" child:\n");
        current();
        work();
        SHOW(cuInit(0));
        SHOW(cuCtxCreate(&b, NULL, 0, 0));
        exit(0);
    }
    wait(NULL);
    printf(" parent:\n");
    work();
    SHOW(cuCtxDestroy(a));
}

static void destroy_at_exit(void) {
    SHOW(cuCtxDestroy(a)); /* @refused */
}

/* Registered before cuInit, the handler runs after the driver's own. */
PROGRAM(destroy_after_shutdown) {
    atexit(destroy_at_exit);
    MUST(cuInit(0));
    create_floating(&a);
}

SCENARIO(destroy_in_late_handler) {
    create_floating(&a);
    atexit(destroy_at_exit);
}
