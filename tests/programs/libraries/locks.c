/* Counts how often the shim takes its lock. */
#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

__thread long locks_of_shim;
__thread int counting_locks;

int pthread_mutex_lock(pthread_mutex_t *mutex) {
    static int (*_Atomic real)(pthread_mutex_t *);
    Dl_info caller;
    if (!real) /* the shim's dlsym may lock */
        real = dlvsym(RTLD_NEXT, "pthread_mutex_lock", "GLIBC_2.2.5");
    if (!real)
        real = dlvsym(RTLD_NEXT, "pthread_mutex_lock", "GLIBC_2.17");
    if (counting_locks && dladdr(__builtin_return_address(0), &caller))
        locks_of_shim += strstr(caller.dli_fname, "libctxsan") != NULL;
    return real(mutex);
}
