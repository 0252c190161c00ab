/* Takes orders on stdin until it closes: `+` opens a context, `!` destroys one twice. */
#include "tests/viewer/programs/compat.h"

#include <stdio.h>

static CUcontext accept_client(void) {
    CUcontext context;
    cuCtxCreate(&context, NULL, 0, 0); /* accept */
    cuCtxPopCurrent(NULL);
    return context;
}

int main(void) {
    cuInit(0);
    for (int order; (order = getchar()) != EOF;) {
        CUcontext context = accept_client();
        if (order == '!') {
            cuCtxDestroy(context);
            cuCtxDestroy(context);
        }
    }
    return 0;
}
