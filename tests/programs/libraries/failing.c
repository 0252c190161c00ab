/* A preload that makes one resource run out. FAIL names it (malloc, mmap or write), and FAIL_AFTER
 * is how many calls still succeed once the program has called failing_begin. */
#include <errno.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

void *__libc_malloc(size_t);
void *__libc_calloc(size_t, size_t);
void *__libc_realloc(void *, size_t);
void *__libc_memalign(size_t, size_t);

static const char *failing;
static atomic_long calls_left;

void failing_begin(void) {
    const char *after = getenv("FAIL_AFTER");
    calls_left = after ? strtol(after, NULL, 10) : 0;
    failing = getenv("FAIL");
}

static bool fails(const char *resource, int error) {
    if (!failing || strcmp(failing, resource) != 0 || calls_left-- > 0)
        return false;
    errno = error;
    return true;
}

void *malloc(size_t size) {
    return fails("malloc", ENOMEM) ? NULL : __libc_malloc(size);
}

void *calloc(size_t count, size_t size) {
    return fails("malloc", ENOMEM) ? NULL : __libc_calloc(count, size);
}

void *realloc(void *old, size_t size) {
    return fails("malloc", ENOMEM) ? NULL : __libc_realloc(old, size);
}

void *aligned_alloc(size_t alignment, size_t size) {
    return fails("malloc", ENOMEM) ? NULL : __libc_memalign(alignment, size);
}

void *mmap(void *address, size_t size, int protection, int flags, int fd, off_t offset) {
    if (fails("mmap", ENOMEM))
        return MAP_FAILED;
    return (void *)syscall(SYS_mmap, address, size, protection, flags, fd, offset);
}

ssize_t write(int fd, const void *bytes, size_t size) {
    return fd > STDERR_FILENO && fails("write", ENOSPC) ? -1 : syscall(SYS_write, fd, bytes, size);
}
