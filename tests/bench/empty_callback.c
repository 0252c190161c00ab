/* The least that a checker built on CUPTI's callbacks could cost: one that does nothing. The driver
 * loads this through CUDA_INJECTION64_PATH. */
#include <cupti.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

static void CUPTIAPI ignore(void *user, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                            const void *data) {
    (void)user, (void)domain, (void)id, (void)data;
}

int InitializeInjection(void) {
    static const char *const names[] = {"libcupti.so.13", "libcupti.so.12", "libcupti.so"};
    void *library = NULL;
    for (size_t i = 0; !library && i < sizeof names / sizeof *names; i++)
        library = dlopen(names[i], RTLD_NOW);
    __typeof__(cuptiSubscribe) *subscribe = library ? dlsym(library, "cuptiSubscribe") : NULL;
    __typeof__(cuptiEnableDomain) *enable = library ? dlsym(library, "cuptiEnableDomain") : NULL;
    CUpti_SubscriberHandle subscriber;
    if (!subscribe || !enable || subscribe(&subscriber, ignore, NULL) ||
        enable(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API)) {
        fputs("cannot subscribe to CUPTI: is libcupti on LD_LIBRARY_PATH?\n", stderr);
        exit(1);
    }
    return 1;
}
