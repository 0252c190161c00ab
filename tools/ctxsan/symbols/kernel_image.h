/* The symbols and lines of GPU code: a cubin as the driver loaded it, with its final addresses. */
#pragma once

#include "tools/ctxsan/symbols/stack.h"

struct kernel_image;

/* The bytes are copied, and not trusted. NULL if they are no ELF file. Relative paths of sources
 * start at `cwd`, which may be NULL. */
struct kernel_image *kernel_image_open(const void *bytes, size_t size, const char *cwd);
void kernel_image_close(struct kernel_image *image);

/* The symbol of the kernel whose code holds the address, or NULL. In the pool, as the stack is. */
const char *kernel_image_kernel(struct kernel_image *image, uint64_t address);

/* The resolved stack of the function at an address and of those that it was inlined into; NULL if
 * there is none. Frames have lines if the code was built with -lineinfo or -G. */
struct stack *kernel_image_stack(struct kernel_image *image, uint64_t address);
