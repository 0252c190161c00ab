#include "tools/ctxsan/util/pool.h"

#include "tools/ctxsan/util/status.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <utlist.h>

/* Under AddressSanitizer every object gets its own block, so that overruns are seen. */
#if defined(__SANITIZE_ADDRESS__) || defined(POOL_SEPARATE_BLOCKS)
enum {
    CHUNK_SIZE = 0
};
#else
enum {
    CHUNK_SIZE = 256 << 10
};
#endif

struct block {
    struct block *prev, *next;
};

struct finisher {
    void (*finish)(void *object);
    void *object;
    struct finisher *next;
};

static struct block *blocks;
static struct finisher *finishers;
static char *chunk;
static size_t chunk_left;

static struct block *detach(void *memory) {
    if (!memory)
        return NULL;
    struct block *block = (struct block *)memory - 1;
    DL_DELETE(blocks, block);
    return block;
}

void pool_exhausted(void) {
    fputs("ctxsan: out of memory\n", stderr);
    exit(STATUS_BAD_INPUT);
}

void *pool_resize(void *block, size_t size) {
    struct block *resized = realloc(detach(block), sizeof *resized + size);
    if (!resized)
        pool_exhausted();
    DL_PREPEND(blocks, resized);
    return resized + 1;
}

void pool_free(void *block) {
    free(detach(block));
}

void *pool_alloc(size_t size) {
    if (size > CHUNK_SIZE / 8 || !size)
        return memset(pool_resize(NULL, size), 0, size);
    size = (size + 7) & ~(size_t)7;
    if (size > chunk_left) {
        chunk = pool_resize(NULL, CHUNK_SIZE);
        chunk_left = CHUNK_SIZE;
    }
    chunk += size;
    chunk_left -= size;
    return memset(chunk - size, 0, size);
}

char *pool_vformat(const char *format, va_list arguments) {
    va_list again;
    va_copy(again, arguments);
    int length = vsnprintf(NULL, 0, format, again);
    va_end(again);
    size_t size = length < 0 ? 1 : (size_t)length + 1;
    char *text = pool_alloc(size);
    vsnprintf(text, size, format, arguments);
    return text;
}

char *pool_format(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = pool_vformat(format, arguments);
    va_end(arguments);
    return text;
}

void pool_on_release(void (*finish)(void *object), void *object) {
    struct finisher *finisher = pool_alloc(sizeof *finisher);
    *finisher = (struct finisher){finish, object, finishers};
    finishers = finisher;
}

void pool_release(void) {
    for (; finishers; finishers = finishers->next)
        finishers->finish(finishers->object);
    for (struct block *next; blocks; blocks = next) {
        next = blocks->next;
        free(blocks);
    }
    chunk_left = 0;
}

/* The capacity is not stored: it is the next power of two. */
void *array_make_room(void *items, size_t count, size_t item_size) {
    if (count & (count - 1))
        return items;
    return pool_resize(items, (count ? 2 * count : 1) * item_size);
}

void array_sort(void *items, size_t count, size_t size,
                int (*compare)(const void *, const void *)) {
    if (count > 1)
        qsort(items, count, size, compare);
}
