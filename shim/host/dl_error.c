/* Every loader call clears the message, and no public function can put it back. Since glibc 2.34 it
 * hangs from one thread-local pointer, which we set aside without looking behind it. Where that
 * pointer cannot be found, the message is lost. */
#include "shim/host/dl_error.h"

#include <dlfcn.h>
#include <errno.h>
#include <stddef.h>
#include <stdint.h>

static _Atomic intptr_t from_errno; /* both are libc's, so this is the same on every thread */

void dl_error_init(void) {
    void *slot = dlvsym(RTLD_NEXT, "__libc_dlerror_result", "GLIBC_PRIVATE");
    if (slot)
        from_errno = (intptr_t)slot - (intptr_t)&errno;
    else
        dlerror();
}

static void *swap(void *value) {
    if (!from_errno)
        return NULL;
    void **slot = (void **)((intptr_t)&errno + from_errno), *old = *slot;
    *slot = value;
    return old;
}

void *dl_error_hide(void) {
    return swap(NULL);
}

void dl_error_restore(void *hidden) {
    /* The first call takes a message, and the next frees it. */
    if (dlerror())
        dlerror();
    swap(hidden);
}
