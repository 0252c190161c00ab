/* Context handles that are dead, reused, NULL or forgotten. */
#include "tests/programs/common/steps.h"

SCENARIO(double_destroy) {
    create_floating(&a);   /* @created */
    SHOW(cuCtxDestroy(a)); /* @ended */
    SHOW(cuCtxDestroy(a)); /* @again */
}

SCENARIO(push_destroyed) {
    create_floating(&a);   /* @created */
    SHOW(cuCtxDestroy(a)); /* @ended */
    push_a();              /* @used */
    look();
}

SCENARIO(set_destroyed) {
    create_floating(&a);   /* @created */
    SHOW(cuCtxDestroy(a)); /* @ended */
    set_a();               /* @used */
    look();
}

SCENARIO(handle_reuse) {
    int reused = 0;
    for (int i = 0; i < 6; i++) {
        create(&b);
        reused += a == b;
        a = b;
        MUST(cuCtxDestroy(b));
    }
    printf("  same address as the one just destroyed: %d of 5\n", reused);
}

SCENARIO(null_handles) {
    SHOW(cuCtxDestroy(NULL)); /* @null */
    SHOW(cuCtxPushCurrent(NULL));
    SHOW(cuCtxSetCurrent(NULL));
    SHOW(cuGreenCtxDestroy(NULL));
    create(&a);
    SHOW(cuCtxPopCurrent(NULL));
    current();
    SHOW(cuCtxDestroy(a));
}

SCENARIO(leak) {
    for (int i = 0; i < 3; i++)
        create_floating(&a); /* @created */
}
