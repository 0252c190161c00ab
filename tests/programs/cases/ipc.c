/* Memory shared between processes. */
#include "tests/programs/common/kernels.h"

#include <signal.h>
#include <string.h>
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

static void take_frame(void) {
    start_producer(recycling_producer);
    bind_primary(0);
    hear_peer();
}

static void let_producer_go_on(void) {
    tell_peer();
    hear_peer();
}

static void let_producer_end(void) {
    tell_peer();
    wait(NULL);
}

static void freeing_producer(void) {
    bind_primary(0);
    make_frame(7);
    export_frame();
    tell_peer();
    hear_peer();
    recycle_frame();
    tell_peer();
    hear_peer();
}

/* Had the producer allocated again, a GPU might open the new memory in its place. */
PROGRAM(ipc_opened_after_free) {
    start_producer(freeing_producer);
    bind_primary(0);
    hear_peer();
    let_producer_go_on();
    open_frame();
    let_producer_end();
}

PROGRAM(ipc_freed_while_open_but_unused) {
    take_frame();
    open_frame();
    read_frame();
    let_producer_go_on();
    SHOW(cuIpcCloseMemHandle(imported));
    let_producer_end();
}

PROGRAM(ipc_opened_twice_and_closed_once) {
    take_frame();
    open_frame();
    open_frame();
    SHOW(cuIpcCloseMemHandle(imported));
    let_producer_go_on();
    read_frame();
    let_producer_end();
}

PROGRAM(ipc_freed_before_a_kernel_writes_it) {
    take_frame();
    load_kernels();
    open_frame();
    let_producer_go_on();
    SHOW(launch_with(store, NULL, imported + MIB)); /* @frame_written */
    SHOW(cuCtxSynchronize());
    let_producer_end();
}

static void resetting_producer(void) {
    bind_primary(0);
    make_frame(7);
    export_frame();
    tell_peer();
    hear_peer();
    SHOW(cuDevicePrimaryCtxReset(0)); /* @producer_reset */
    tell_peer();
    hear_peer();
}

PROGRAM(ipc_used_after_exporter_reset) {
    start_producer(resetting_producer);
    bind_primary(0);
    hear_peer();
    open_frame();
    let_producer_go_on();
    read_frame();
    let_producer_end();
}

static void killed_producer(void) {
    bind_primary(0);
    make_frame(7);
    export_frame();
    tell_peer();
    raise(SIGKILL);
}

PROGRAM(ipc_opened_after_exporter_was_killed) {
    start_producer(killed_producer);
    bind_primary(0);
    hear_peer();
    wait(NULL);
    open_frame();
}

static void patient_producer(void) {
    bind_primary(0);
    make_frame(7);
    export_frame();
    tell_peer();
    hear_peer();
}

/* As when a DataLoader's last batch outlives its worker. */
PROGRAM(ok_ipc_mapping_outlives_exporter) {
    start_producer(patient_producer);
    bind_primary(0);
    hear_peer();
    open_frame();
    let_producer_end();
    read_frame();
}

/* The export is sound, and ends only later. */
PROGRAM(ipc_refused_for_its_flags) {
    take_frame();
    SHOW(cuIpcOpenMemHandle(&imported, handle, 0x100));
    let_producer_go_on();
    let_producer_end();
}

static void export_event(void) {
    MUST(cuEventCreate(&event, CU_EVENT_INTERPROCESS | CU_EVENT_DISABLE_TIMING));
    SHOW(cuIpcGetEventHandle((CUipcEventHandle *)&handle, event)); /* @export_event */
}

static void open_event(void) {
    CUipcEventHandle of_event;
    memcpy(&of_event, &handle, sizeof of_event);
    SHOW(cuIpcOpenEventHandle(&event, of_event)); /* @event_opened */
}

static void signalling_producer(void) {
    bind_primary(0);
    export_event();
    tell_peer();
    hear_peer();
    SHOW(cuEventDestroy(event)); /* @event_destroyed */
    tell_peer();
    hear_peer();
}

static void take_event(void) {
    start_producer(signalling_producer);
    bind_primary(0);
    hear_peer();
}

PROGRAM(ipc_event_opened_by_exporter) {
    bind_primary(0);
    export_event();
    open_event();
}

static void hasty_signaller(void) {
    bind_primary(0);
    export_event();
    tell_peer();
}

PROGRAM(ipc_event_opened_after_exporter_exit) {
    start_producer(hasty_signaller);
    bind_primary(0);
    hear_peer();
    wait(NULL);
    open_event();
    SHOW(cuEventQuery(event)); /* @event_awaited */
}

PROGRAM(ipc_event_opened_after_destroy) {
    take_event();
    let_producer_go_on();
    open_event();
    let_producer_end();
}

PROGRAM(ipc_event_awaited_after_destroy) {
    take_event();
    open_event();
    let_producer_go_on();
    SHOW(cuStreamWaitEvent(NULL, event, 0)); /* @event_awaited */
    let_producer_end();
}

PROGRAM(ok_ipc_event_closed_first) {
    take_event();
    open_event();
    SHOW(cuStreamWaitEvent(NULL, event, 0));
    SHOW(cuEventDestroy(event));
    let_producer_go_on();
    let_producer_end();
}

static void streaming_producer(void) {
    bind_primary(0);
    for (long left = number_argument(0); left >= 0; left--) {
        MUST(cuMemAlloc(&workspace, BYTES));
        MUST(cuIpcGetMemHandle(&handle, workspace));
        tell_peer();
        hear_peer();
        MUST(cuMemFree(workspace)); /* @batch_freed */
    }
    tell_peer();
}

/* So many sound batches, and then one that is read too late. */
PROGRAM(ipc_many_batches) {
    start_producer(streaming_producer);
    bind_primary(0);
    for (long left = number_argument(0); left >= 0; left--) {
        hear_peer();
        MUST(cuIpcOpenMemHandle(&imported, handle, CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS));
        MUST(cuMemcpyDtoH(&word, imported, sizeof word));
        if (left > 0)
            MUST(cuIpcCloseMemHandle(imported));
        tell_peer();
    }
    hear_peer();
    wait(NULL);
    read_frame();
}

enum {
    SIGNALS = 700
};

static void repeating_signaller(void) {
    bind_primary(0);
    for (int i = 0; i < SIGNALS; i++) {
        export_event();
        tell_peer();
        hear_peer();
        MUST(cuEventDestroy(event));
    }
}

/* As PyTorch does for each tensor: the importer never destroys its events, and the driver gives
 * every export the same handle. Most of those exports are not in the log. */
PROGRAM(ok_ipc_event_handle_used_again) {
    start_producer(repeating_signaller);
    bind_primary(0);
    for (int i = 0; i < SIGNALS; i++) {
        hear_peer();
        open_event();
        MUST(cuStreamWaitEvent(NULL, event, 0));
        tell_peer();
    }
    wait(NULL);
}
