#include "shim/driver/entries.h"

#include <string.h>

#define ARG(index, role) \
    { index, ROLE_##role }
#define NO_ARGS \
    { 0, 0 }

const struct call entries[ENTRY_COUNT] = {
#define ENTRY(symbol, name, since, flags, signature, ...) \
    {#symbol, #name, since, flags, {__VA_ARGS__}},
#define CUSTOM(symbol, name, since, flags) {#symbol, #name, since, flags, {NO_ARGS}},
#include "shim/driver/entry_points.def"
#undef ENTRY
#undef CUSTOM
};

enum entry entry_by_name(const char *name) {
    unsigned low = 0, high = ENTRY_COUNT;
    while (low < high) {
        unsigned middle = (low + high) / 2;
        if (strcmp(entries[middle].symbol, name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}
