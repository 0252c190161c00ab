/* The symbols and lines of GPU code: a cubin as the driver loaded it, with its final addresses. */
#pragma once

#include "tools/ctxsan/symbols/binary.h"

struct kernel_image;

/* The bytes are copied, and not trusted. NULL if they are no ELF file. */
struct kernel_image *kernel_image_open(const void *bytes, size_t size);
void kernel_image_close(struct kernel_image *image);

/* The symbol of the kernel that starts at `entry`, or NULL. In the pool, as are the frames. */
const char *kernel_image_kernel(struct kernel_image *image, uint64_t entry);

/* The frame at an address, with the functions that it was inlined into as its callers. It has a
 * line only if the code was built with -lineinfo or -G. NULL if no function covers the address. */
const struct frame *kernel_image_frame(struct kernel_image *image, uint64_t address);
