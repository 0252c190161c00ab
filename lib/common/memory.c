#include "lib/common/memory.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#ifdef __SANITIZE_ADDRESS__ /* AddressSanitizer can only watch its own heap. */

void *memory_get(size_t size) {
    void *block = aligned_alloc(64, (size + 63) & ~(size_t)63);
    return block ? memset(block, 0, size) : NULL;
}

void memory_put(void *block, size_t size) {
    (void)size;
    free(block);
}

void memory_abandon(void) {}

#else

enum {
    GRAIN = 64,
    LARGEST = 8192,
    CHUNK = 128 * 1024
};

static void *free_blocks[LARGEST / GRAIN + 1];
static char *chunk;
static size_t chunk_left;

static void *map(size_t size) {
    int saved = errno;
    void *block = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    errno = saved;
    return block == MAP_FAILED ? NULL : block;
}

static size_t grains_for(size_t size) {
    return size ? (size + GRAIN - 1) / GRAIN : 1;
}

void *memory_get(size_t size) {
    if (size > LARGEST)
        return map(size);
    size_t grains = grains_for(size);
    void **block = free_blocks[grains];
    if (block) {
        free_blocks[grains] = *block;
        return memset(block, 0, size);
    }
    if (chunk_left < grains * GRAIN) {
        char *fresh = map(CHUNK);
        if (!fresh)
            return NULL;
        chunk = fresh;
        chunk_left = CHUNK;
    }
    chunk_left -= grains * GRAIN;
    return chunk + chunk_left;
}

void memory_put(void *block, size_t size) {
    if (!block)
        return;
    if (size > LARGEST) {
        munmap(block, size);
        return;
    }
    *(void **)block = free_blocks[grains_for(size)];
    free_blocks[grains_for(size)] = block;
}

void memory_abandon(void) {
    if (chunk)
        memset(free_blocks, 0, sizeof free_blocks);
    chunk_left = 0;
}

#endif
