/* A private copy of a status file (lib/common/status_file.h), in which each block is either whole
 * or marked as torn. Nothing in the file is trusted. */
#pragma once

#include "tools/ctxsan/report/memory.h"

struct status_image {
    struct status_header *header; /* and the blocks after it, in the pool */
    size_t size;
};

/* `bytes` may be changing, if `live`. Returns what is wrong with them, or NULL. */
const char *status_image_take(struct status_image *image, const void *bytes, size_t size,
                              bool live);

/* The block after this one, or the first after NULL. NULL at the end. */
const struct status_block *status_image_next(const struct status_image *image,
                                             const struct status_block *block);

/* The whole block of this type at `offset`, with at least `size` bytes, or NULL. */
const void *status_image_block(const struct status_image *image, uint64_t offset,
                               enum block_type type, size_t size);

/* Adds the image's threads to the process, and its memory unless the log has told that. `earlier`
 * may be an image from `interval` before, which shows the launches that have not moved since. */
void status_image_read(const struct status_image *image, struct report *report,
                       struct process *process, const struct status_image *earlier,
                       int64_t interval);
