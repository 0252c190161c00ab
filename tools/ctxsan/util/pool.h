/* Memory that lives as long as one report and is released at once. Allocation never fails:
 * the command ends with a message instead. */
#pragma once

#include <stdarg.h>
#include <stddef.h>

_Noreturn void pool_exhausted(void);

/* Zeroed. */
void *pool_alloc(size_t size) __attribute__((returns_nonnull));
char *pool_format(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));
char *pool_vformat(const char *format, va_list arguments) __attribute__((returns_nonnull));

/* Blocks that can be resized or freed early. Both accept NULL. */
void *pool_resize(void *block, size_t size) __attribute__((returns_nonnull));
void pool_free(void *block);

/* `finish` runs when the pool is released, before its memory goes. */
void pool_on_release(void (*finish)(void *object), void *object);
void pool_release(void);

#define ARRAY(...)          \
    struct {                \
        __VA_ARGS__ *items; \
        size_t count;       \
    }

void *array_make_room(void *items, size_t count, size_t item_size) __attribute__((returns_nonnull));

#define ARRAY_ADD(array, ...)                                                                  \
    do {                                                                                       \
        (array).items = array_make_room((array).items, (array).count, sizeof(*(array).items)); \
        (array).items[(array).count] = __VA_ARGS__;                                            \
        (array).count++;                                                                       \
    } while (0)

void array_sort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *));

#define ARRAY_SORT(array, compare) \
    array_sort((array).items, (array).count, sizeof(*(array).items), compare)

#define COUNT_OF(array) (sizeof(array) / sizeof(*(array)))
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
