/* Plays a profiler: the stand-in's cuGetProcAddress answers with this library's proxies. */
#include "tests/programs/libraries/proxy.h"

#include <stddef.h>

#define FUNCTION(name, suffix, version)                \
    static int (*real_##name##suffix)(ANY_PARAMETERS); \
    static int proxy_##name##suffix(ANY_PARAMETERS) {  \
        return real_##name##suffix(ANY_ARGUMENTS);     \
    }
#include "tools/sim/functions.def"
#undef FUNCTION

void *profiler_substitute(size_t row, void *address) {
    static const struct {
        int (**real)(ANY_PARAMETERS), (*proxy)(ANY_PARAMETERS);
    } rows[] = {
#define FUNCTION(name, suffix, version) {&real_##name##suffix, proxy_##name##suffix},
#include "tools/sim/functions.def"
#undef FUNCTION
    };
    *rows[row].real = address;
    return rows[row].proxy;
}
