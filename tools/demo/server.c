/* A toy video server with two faults: it closes a client whose decoder thread still has the
 * client's context current, and it forgets to close another. */
#include <cuda.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

/* The one form of cuCtxCreate that every CUDA 12 and 13 driver has. */
CUresult cuCtxCreate_v2(CUcontext *context, unsigned flags, CUdevice device);

struct client {
    CUcontext context;
    pthread_barrier_t step;
};

static void check(CUresult result) {
    if (result != CUDA_SUCCESS) {
        fprintf(stderr, "server: CUDA error %d\n", result);
        exit(2);
    }
}

static void open_client(struct client *client) {
    check(cuCtxCreate_v2(&client->context, 0, 0));
    check(cuCtxPopCurrent(NULL));
}

static void close_client(struct client *client) {
    check(cuCtxDestroy(client->context));
}

static void *decode_frames(void *argument) {
    struct client *client = argument;
    pthread_setname_np(pthread_self(), "decoder");
    check(cuCtxSetCurrent(client->context));

    CUdeviceptr frame;
    check(cuMemAlloc(&frame, 1 << 20));
    check(cuMemFree(frame));

    pthread_barrier_wait(&client->step); /* the frame is done */
    pthread_barrier_wait(&client->step); /* told to stop */
    return NULL;
}

int main(void) {
    struct client viewer, forgotten;
    check(cuInit(0));
    open_client(&viewer);
    open_client(&forgotten);

    pthread_t decoder;
    pthread_barrier_init(&viewer.step, NULL, 2);
    if (pthread_create(&decoder, NULL, decode_frames, &viewer) != 0) {
        fputs("server: cannot start a thread\n", stderr);
        return 2;
    }
    pthread_barrier_wait(&viewer.step);

    close_client(&viewer);
    pthread_barrier_wait(&viewer.step);
    pthread_join(decoder, NULL);
    return 0;
}
