/* Memory shared between processes. */
#include "tests/programs/common/kernels.h"

#include <sys/wait.h>
#include <unistd.h>

static CUipcMemHandle handle;
static CUdeviceptr imported;
static int from_peer, to_peer;

/* Forks before either side has touched CUDA, with a pipe each way. */
static void start_producer(void (*producer)(void)) {
    int up[2], down[2];
    MUST(pipe(up));
    MUST(pipe(down));
    bool child = fork() == 0;
    from_peer = child ? down[0] : up[0];
    to_peer = child ? up[1] : down[1];
    close(child ? down[1] : up[1]);
    close(child ? up[0] : down[0]);
    if (child) {
        producer();
        exit(0);
    }
}

/* Every message is the handle; after the first, it only says "your turn". */
static void tell_peer(void) {
    MUST(write(to_peer, &handle, sizeof handle) != sizeof handle);
}

static void hear_peer(void) {
    MUST(read(from_peer, &handle, sizeof handle) != sizeof handle);
}

static void open_frame(void) {
    SHOW(cuIpcOpenMemHandle(&imported, handle, CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS)); /* @opened */
}

static void read_frame(void) {
    unsigned char pixel = 0;
    SHOW(cuMemcpyDtoH(&pixel, imported, 1)); /* @frame_read */
    SHOW(pixel);
}

static void export_frame(void) {
    SHOW(cuIpcGetMemHandle(&handle, workspace)); /* @export_frame */
}

/* Two ranks turned out to live in one process, and one opened the other's handle. */
PROGRAM(ipc_opened_by_exporter) {
    bind_primary(0);
    make_frame(7);
    export_frame();
    open_frame();
}

static void send_frame_and_quit(void) {
    SHOW(cuIpcGetMemHandle(&handle, workspace)); /* @send_frame_and_quit */
    tell_peer();
    exit(0);
}

static void short_lived_producer(void) {
    bind_primary(0);
    make_frame(7);
    send_frame_and_quit();
}

/* A worker put its result on a queue and exited before the consumer had opened it. */
PROGRAM(ipc_opened_after_exporter_exit) {
    start_producer(short_lived_producer);
    bind_primary(0);
    hear_peer();
    wait(NULL);
    open_frame();
}

static void recycle_frame(void) {
    SHOW(cuMemFree(workspace)); /* @recycle_frame */
}

static void recycling_producer(void) {
    bind_primary(0);
    make_frame(7);
    export_frame();
    tell_peer();
    hear_peer();
    recycle_frame();
    make_frame(9);
    tell_peer();
    hear_peer();
}

/* The producer replaced its buffer while the consumer still had the old one mapped. */
PROGRAM(ipc_freed_while_imported) {
    start_producer(recycling_producer);
    bind_primary(0);
    hear_peer();
    open_frame();
    read_frame();
    tell_peer();
    hear_peer();
    read_frame();
    SHOW(cuIpcCloseMemHandle(imported));
    tell_peer();
    wait(NULL);
}

/* The consumer closes its mapping before the producer frees the buffer. */
PROGRAM(ok_ipc_closed_before_free) {
    start_producer(recycling_producer);
    bind_primary(0);
    hear_peer();
    open_frame();
    read_frame();
    SHOW(cuIpcCloseMemHandle(imported));
    tell_peer();
    hear_peer();
    tell_peer();
    wait(NULL);
}
