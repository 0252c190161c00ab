/* Plays Nsight Compute: the stand-in's cuGetProcAddress answers with this library's proxies. */
#include <stddef.h>

/* No driver function takes more than cuLaunchKernel's eleven words, and spare ones do no harm. */
#define WORDS long a, long b, long c, long d, long e, long f, long g, long h, long i, long j, long k

#define FUNCTION(name, suffix, version)                              \
    static int (*real_##name##suffix)(WORDS);                        \
    static int proxy_##name##suffix(WORDS) {                         \
        return real_##name##suffix(a, b, c, d, e, f, g, h, i, j, k); \
    }
#include "tests/sim/functions.def"
#undef FUNCTION

void *profiler_substitute(size_t row, void *address) {
    static const struct {
        int (**real)(WORDS), (*proxy)(WORDS);
    } rows[] = {
#define FUNCTION(name, suffix, version) {&real_##name##suffix, proxy_##name##suffix},
#include "tests/sim/functions.def"
#undef FUNCTION
    };
    *rows[row].real = address;
    return rows[row].proxy;
}
