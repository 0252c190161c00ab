#include "shim/unwind/go.h"

#include "shim/host/loaded_symbols.h"

#include <link.h>
#include <stdatomic.h>
#include <sys/uio.h>
#include <unistd.h>

/* The segment that holds Go's code. Asking dladdr would wait for any constructor that is running,
 * which may be waiting for this thread. */
static _Atomic uintptr_t code_start, code_size;

static int find_segment(struct dl_phdr_info *object, size_t size, void *function) {
    (void)size;
    for (unsigned i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        uintptr_t start = object->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_LOAD && (uintptr_t)function - start < segment->p_memsz) {
            code_start = start;
            code_size = segment->p_memsz;
            return 1;
        }
    }
    return 0;
}

bool go_find(void) {
    void *function = symbol_find("_cgo_topofstack");
    return function && dl_iterate_phdr(find_segment, function);
}

static bool is_go(const void *address) {
    uintptr_t size = code_size;
    return (uintptr_t)address - code_start < size;
}

/* Go keeps frame pointers, and the one that C was entered with leads into the goroutine's stack,
 * which stays put during the call. The kernel does the reading, in case it does not. */
unsigned go_extend(void **addresses, unsigned count, unsigned most, uintptr_t frame_pointer) {
    if (!count || count >= most || !is_go(addresses[count - 1]))
        return count;
    for (void *frame[2] = {(void *)frame_pointer}; frame[0] && count < most;) {
        struct iovec to = {frame, sizeof frame}, from = {frame[0], sizeof frame};
        if (process_vm_readv(getpid(), &to, 1, &from, 1, 0) != sizeof frame || !is_go(frame[1]))
            break;
        addresses[count++] = frame[1];
    }
    return count;
}
