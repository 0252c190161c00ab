/* Handles of one live context, used under another. */
#include "tests/programs/common/steps.h"

static void destroy_both(void) {
    SHOW(cuCtxDestroy(b));
    SHOW(cuCtxDestroy(a));
}

SCENARIO(foreign_function) {
    create(&a);
    CUfunction f = load_kernel(); /* @made */
    create(&b);                   /* @switched */
    SHOW(launch(f, NULL));        /* @used */
    destroy_both();
}

SCENARIO(foreign_stream) {
    create(&a);
    MUST(cuStreamCreate(&stream, 0)); /* @made */
    create(&b);                       /* @switched */
    CUfunction f = load_kernel();
    SHOW(launch(f, stream)); /* @used */
    destroy_both();
}

SCENARIO(foreign_event) {
    create(&a); /* @created */
    MUST(cuEventCreate(&event, 0));
    create(&b); /* @switched */
    MUST(cuStreamCreate(&stream, 0));
    SHOW(cuEventRecord(event, stream)); /* @used */
    destroy_both();
}

SCENARIO(foreign_but_legal) {
    create(&a);
    CUfunction f = load_kernel();
    MUST(cuStreamCreate(&stream, 0));
    MUST(cuEventCreate(&event, 0));
    MUST(cuMemAlloc(&mem, BYTES));

    create(&b);
    SHOW(launch(f, stream));
    SHOW(cuEventRecord(event, stream));
    SHOW(cuStreamWaitEvent(NULL, event, 0));
    SHOW(cuStreamSynchronize(stream));
    SHOW(cuMemsetD8(mem, 0, 4096));
    SHOW(cuCtxSynchronize());
    SHOW(cuMemFree(mem));
    SHOW(cuEventDestroy(event));
    SHOW(cuStreamDestroy(stream));
    destroy_both();
}
