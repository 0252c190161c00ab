#include "tools/ctxsan/read/status_image.h"

#include <sched.h>
#include <string.h>

enum {
    SPINS = 256,
    /* A writer may have lost its processor half-way, or be stopped there for good. */
    MOST_YIELDS = 2000
};

/* Copies from memory that another process writes; the sequence says whether that mattered. */
static bool copy_once(struct status_block *copy, const struct status_block *block, size_t size) {
    uint64_t before = atomic_load_explicit(&block->sequence, memory_order_acquire);
    for (size_t i = 0; i < size / sizeof(uint64_t); i++)
        ((uint64_t *)copy)[i] = ((const volatile uint64_t *)block)[i];
    status_fence();
    return !(before & 1) && before == atomic_load_explicit(&block->sequence, memory_order_relaxed);
}

static void copy_block(struct status_block *copy, const struct status_block *block, uint32_t size,
                       unsigned *yields) {
    bool whole = copy_once(copy, block, size);
    for (unsigned tries = 1; !whole && *yields; tries++) {
        if (tries % SPINS == 0) {
            --*yields;
            sched_yield();
        }
        whole = !(atomic_load(&block->sequence) & 1) && copy_once(copy, block, size);
    }
    copy->size = size;
    copy->sequence = !whole;
}

const char *status_image_take(struct status_image *image, const void *bytes, size_t size,
                              bool live) {
    const struct status_header *header = bytes;
    if (size < sizeof *header || memcmp(header->magic, STATUS_MAGIC, sizeof header->magic) != 0)
        return "it is not a status file";
    if (header->version != STATUS_VERSION)
        return pool_format("it has version %u, and this ctxsan reads version %d", header->version,
                           STATUS_VERSION);
    size_t used = atomic_load_explicit(&header->used, memory_order_acquire);
    if (used < sizeof *header || (used > size && !live))
        return "it is cut short";
    size_t end = used < size ? used : size; /* a live one may have grown since it was measured */
    char *copy = pool_alloc(end + STATUS_ALIGNMENT);
    *image = (struct status_image){memcpy(copy, header, sizeof *header), sizeof *header};
    unsigned yields = live ? MOST_YIELDS : 0;
    while (end - image->size >= sizeof(struct status_block)) {
        const struct status_block *block = (const void *)((const char *)bytes + image->size);
        uint32_t length = *(const volatile uint32_t *)&block->size;
        if (length > end - image->size && used > size)
            break;
        if (length < sizeof *block || length % STATUS_ALIGNMENT || length > end - image->size)
            return "it is damaged";
        copy_block((struct status_block *)(copy + image->size), block, length, &yields);
        image->size += length;
    }
    image->header->used = image->size;
    return NULL;
}

const struct status_block *status_image_next(const struct status_image *image,
                                             const struct status_block *block) {
    const char *start = (const char *)image->header;
    const char *next = block ? (const char *)block + block->size : start + sizeof *image->header;
    return next < start + image->size ? (const void *)next : NULL;
}

const void *status_image_block(const struct status_image *image, uint64_t offset,
                               enum block_type type, size_t size) {
    if (offset < sizeof *image->header || offset % STATUS_ALIGNMENT || offset + size > image->size)
        return NULL;
    const struct status_block *block = (const void *)((const char *)image->header + offset);
    bool fits = block->size >= size && block->size <= image->size - offset;
    return fits && block->type == type && !block->sequence ? block : NULL;
}
