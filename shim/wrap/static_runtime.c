#include "shim/wrap/static_runtime.h"

#include <string.h>

enum {
    MAX_COPIES = 64,
    CODE_SIZE = 2 << 20 /* more than a runtime has */
};

static _Atomic uintptr_t copies[MAX_COPIES];
static _Atomic unsigned copy_count;

/* Every runtime asks for this one, which is of no use to a program. */
void static_runtime_note_lookup(const char *name, uintptr_t caller) {
    if (name && !strcmp(name, "cuGetExportTable"))
        copies[copy_count++ % MAX_COPIES] = caller;
}

/* A runtime calls the driver through pointers. */
static bool is_direct_call(uintptr_t address) {
#ifdef __x86_64__
    return ((const uint8_t *)address)[-5] == 0xe8;
#else
    return ((const uint32_t *)address)[-1] >> 26 == 0x25;
#endif
}

bool static_runtime_made_call(uintptr_t address) {
    for (unsigned i = 0; i < MAX_COPIES && i < copy_count; i++)
        if (address - copies[i] + CODE_SIZE < 2UL * CODE_SIZE)
            return !is_direct_call(address);
    return false;
}
