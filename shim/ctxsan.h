/* Tells ctxsan what the program is doing, so that a finding can name the test, request or step.
 *
 *     ctxsan_label_push("decode clip 7");  ...  ctxsan_label_pop();
 *     ctxsan_ignore_push("no-context");    ...  ctxsan_ignore_pop();
 *
 * For C and C++. There is nothing to link, and each call does nothing unless the program runs under
 * ctxsan. Other languages find the same names with dlsym(RTLD_DEFAULT, name). */
#ifndef CTXSAN_H
#define CTXSAN_H

#include <stddef.h>

#if defined(__linux__) && defined(__GNUC__)

#include <errno.h>

/* dlsym is in libc from glibc 2.34 on, and before that in the shim, where a weak reference finds
 * it. Only position-dependent code on such an older glibc needs -ldl. */
#if defined(__GLIBC__) && __GLIBC__ == 2 && __GLIBC_MINOR__ < 34 && !defined(__PIC__)
#include <dlfcn.h>
#define ctxsan_dlsym_ dlsym
#define ctxsan_dlerror_ dlerror
#else
static void *ctxsan_dlsym_(void *, const char *) __attribute__((weakref("dlsym")));
static char *ctxsan_dlerror_(void) __attribute__((weakref("dlerror")));
#endif

/* Looks `name` up once, and keeps the answer in `*kept`. */
static __inline__ void *ctxsan_find_(void **kept, const char *name) {
    void *found = __atomic_load_n(kept, __ATOMIC_RELAXED);
    if (!found) {
        void *(*look_up)(void *, const char *) = ctxsan_dlsym_;
        char *(*take_error)(void) = ctxsan_dlerror_;
        int saved = errno;
        found = look_up ? look_up(NULL, name) : NULL;
        if (!found && take_error)
            take_error();
        if (!found)
            found = kept;
        __atomic_store_n(kept, found, __ATOMIC_RELAXED);
        errno = saved;
    }
    return found == kept ? NULL : found;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the last two arguments are statements */
#define CTXSAN_FUNCTION_(type, name, parameters, call, otherwise) \
    static __inline__ type name parameters {                      \
        static void *kept;                                        \
        void *found = ctxsan_find_(&kept, #name);                 \
        __typeof__(name) *function;                               \
        __builtin_memcpy(&function, &found, sizeof found);        \
        if (found) {                                              \
            call;                                                 \
        }                                                         \
        otherwise;                                                \
    }

#else

#define CTXSAN_FUNCTION_(type, name, parameters, call, otherwise) \
    static inline type name parameters {                          \
        otherwise;                                                \
    }

/* NOLINTEND(bugprone-macro-parentheses) */

#endif

/* clang-format off */

/* 1 if the shim is watching this process, else 0. */
CTXSAN_FUNCTION_(int, ctxsan_active, (void), return function(), return 0)

/* A label for every thread of the process, until it is popped. Labels nest. The text is copied. */
CTXSAN_FUNCTION_(void, ctxsan_label_push, (const char *text), function(text), (void)text)
CTXSAN_FUNCTION_(void, ctxsan_label_pop, (void), function(), return)

/* A label for the calling thread alone. It lies inside those of the process. */
CTXSAN_FUNCTION_(void, ctxsan_thread_label_push, (const char *text), function(text), (void)text)
CTXSAN_FUNCTION_(void, ctxsan_thread_label_pop, (void), function(), return)

/* Suppresses the faults that the calling thread makes, until the pop. `checks` is a check's name,
 * several with commas between, or "*". Returns 0, or -1 if a name is unknown; pop in either case. */
CTXSAN_FUNCTION_(int, ctxsan_ignore_push, (const char *checks), return function(checks), (void)checks; return 0)
CTXSAN_FUNCTION_(void, ctxsan_ignore_pop, (void), function(), return)

/* The rest is for test runners. */

/* A count that grows with each error or warning that is new, or new under its label. Leaks, which
 * are known only at exit, and suppressed findings are left out. */
CTXSAN_FUNCTION_(unsigned long, ctxsan_finding_count, (void), return function(), return 0)

/* A count that grows with each call that raises or repeats a finding, be it only a note. */
CTXSAN_FUNCTION_(unsigned long, ctxsan_faulty_calls, (void), return function(), return 0)

/* How many stream captures have begun and not ended. */
CTXSAN_FUNCTION_(unsigned, ctxsan_open_captures, (void), return function(), return 0)

/* Waits for the current context and for others with unfinished launches, so that a kernel's fault is
 * noticed now. Returns the driver's result, or 0 if there is no live context or a capture is open. */
CTXSAN_FUNCTION_(int, ctxsan_synchronize, (void), return function(), return 0)

/* Brings this process's log up to date and returns its path, for `ctxsan report`. NULL before the
 * first CUDA call, or if no log could be written. */
CTXSAN_FUNCTION_(const char *, ctxsan_flush, (void), return function(), return NULL)

/* Prints findings to this descriptor, for a runner that redirects stderr. It must stay open. */
CTXSAN_FUNCTION_(void, ctxsan_print_to, (int descriptor), function(descriptor), (void)descriptor)

/* clang-format on */

#undef CTXSAN_FUNCTION_

#endif
