#include "lib/common/status_file.h"

#include <sys/stat.h>

const char *const memory_kind_names[MEMORY_KIND_COUNT] = {
    [MEMORY_PLAIN] = "plain",         [MEMORY_MANAGED] = "managed",
    [MEMORY_PINNED] = "pinned",       [MEMORY_ARRAY] = "array",
    [MEMORY_POOL] = "pool",           [MEMORY_POOL_SPARE] = "pool spare",
    [MEMORY_PHYSICAL] = "cuMemCreate"};

int64_t plot_total(const struct plot_point *point) {
    int64_t total = 0;
    for (unsigned i = 0; i < PLOT_SERIES; i++)
        total += point->bytes[i];
    return total;
}

uint64_t own_pid_namespace(void) {
    struct stat link;
    return stat("/proc/self/ns/pid", &link) ? 0 : link.st_ino;
}
