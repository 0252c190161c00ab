/* Resources used after their context has ended, while another context is current. */
#include "tests/programs/common/steps.h"

SCENARIO(stream_outlives_context) {
    create(&b);
    create(&a);                        /* @created */
    MUST(cuStreamCreate(&stream, 0));  /* @made */
    SHOW(cuCtxDestroy(a));             /* @ended */
    SHOW(cuStreamSynchronize(stream)); /* @used */
    SHOW(cuCtxDestroy(b));
}

SCENARIO(event_outlives_context) {
    create(&b);
    create(&a);                     /* @created */
    MUST(cuEventCreate(&event, 0)); /* @made */
    SHOW(cuCtxDestroy(a));          /* @ended */
    SHOW(cuEventDestroy(event));    /* @used */
    SHOW(cuCtxDestroy(b));
}

SCENARIO(memory_outlives_context) {
    create(&b);
    create(&a);                    /* @created */
    MUST(cuMemAlloc(&mem, BYTES)); /* @made */
    SHOW(cuCtxDestroy(a));         /* @ended */
    SHOW(cuMemFree(mem));          /* @used */
    SHOW(cuCtxDestroy(b));
}

SCENARIO(function_outlives_context) {
    create(&b);
    create(&a);                   /* @created */
    CUfunction f = load_kernel(); /* @made */
    SHOW(cuCtxDestroy(a));        /* @ended */
    SHOW(launch(f, NULL));        /* @used */
    SHOW(cuCtxDestroy(b));
}

SCENARIO(graph_outlives_context) {
    CUgraph graph;
    CUgraphExec exec;
    create(&b);
    create(&a); /* @created */
    CUfunction f = load_kernel();
    MUST(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
    MUST(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    MUST(launch(f, stream));
    MUST(cuStreamEndCapture(stream, &graph));
    MUST(cuGraphInstantiateWithFlags(&exec, graph, 0)); /* @made */
    SHOW(cuCtxDestroy(a));                              /* @ended */
    SHOW(cuGraphLaunch(exec, NULL));                    /* @used */
    SHOW(cuGraphExecDestroy(exec));
    SHOW(cuGraphDestroy(graph));
    SHOW(cuCtxDestroy(b));
}
