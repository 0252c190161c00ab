#include "shim/host/load_order.h"

#include <link.h>
#include <stdatomic.h>
#include <string.h>

enum order {
    NOT_KNOWN,
    SHIM_FIRST,
    LIBC_FIRST
};

static _Atomic enum order order;

static bool holds(const struct dl_phdr_info *object, uintptr_t address) {
    for (unsigned i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD &&
            address - object->dlpi_addr - segment->p_vaddr < segment->p_memsz)
            return true;
    }
    return false;
}

static int look_at(struct dl_phdr_info *object, size_t size, void *unused) {
    (void)size, (void)unused;
    const char *slash = strrchr(object->dlpi_name, '/');
    if (holds(object, (uintptr_t)look_at))
        return SHIM_FIRST;
    return slash && !strcmp(slash, "/libc.so.6") ? LIBC_FIRST : NOT_KNOWN;
}

bool load_order_is_first(void) {
    if (order == NOT_KNOWN)
        order = dl_iterate_phdr(look_at, NULL);
    return order == SHIM_FIRST;
}
