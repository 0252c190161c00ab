/* Any bytes as a GPU core dump. */
#include "tools/ctxsan/read/core_dump.h"

#include <elf.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t capacity);

/* Nearly all of a dump is the driver's own code, where a change does nothing, and moving bytes
 * spoils the whole file. So this mostly changes one section or its header in place, and the
 * same within a section that is itself an ELF file. */
static void mutate_elf(uint8_t *data, size_t size, unsigned *seed) {
    Elf64_Ehdr file;
    Elf64_Shdr section = {0};
    uint8_t *header = NULL;
    if (size >= sizeof file && !memcmp(data, ELFMAG, SELFMAG) && rand_r(seed) % 32) {
        memcpy(&file, data, sizeof file);
        for (int tries = 0; tries < 64 && !section.sh_size && file.e_shnum; tries++) {
            size_t at = file.e_shoff + (size_t)(rand_r(seed) % file.e_shnum) * sizeof section;
            if (at <= size && size - at >= sizeof section)
                memcpy(&section, header = data + at, sizeof section);
        }
    }
    if (!header)
        LLVMFuzzerMutate(data, size, size);
    else if (rand_r(seed) % 4 && section.sh_size && section.sh_offset && section.sh_offset < size &&
             section.sh_size <= size - section.sh_offset)
        mutate_elf(data + section.sh_offset, section.sh_size, seed);
    else
        LLVMFuzzerMutate(header, sizeof section, sizeof section);
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed) {
    if (!size || rand_r(&seed) % 64 == 0)
        return LLVMFuzzerMutate(data, size, capacity);
    for (int changes = 1 + rand_r(&seed) % 8; changes--;)
        mutate_elf(data, size, &seed);
    return size;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    int fd = memfd_create("core", 0);
    if (write(fd, data, size) != (ssize_t)size)
        abort();
    const char *problem = NULL;
    const struct gpu_fault *fault =
        core_dump_read(pool_format("/proc/self/fd/%d", fd), NULL, &problem);
    if (fault ? !fault->exception || (fault->stack && !fault->stack->user_frame) : !problem)
        abort();
    pool_release();
    close(fd);
    return 0;
}
