/* A library whose constructor, under the loader's lock, waits for another thread's CUDA call. */
#include <pthread.h>
#include <stddef.h>

int cuInit(unsigned flags);

static void *initialise(void *unused) {
    cuInit(0);
    return unused;
}

__attribute__((constructor)) static void load(void) {
    pthread_t thread;
    if (pthread_create(&thread, NULL, initialise, NULL) == 0)
        pthread_join(thread, NULL);
}
