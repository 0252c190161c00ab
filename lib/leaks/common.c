#include "lib/leaks/common.h"

#include <string.h>

static void swap(char *first, char *second, size_t size) {
    char held[sizeof(struct summary_context) + sizeof(struct summary_reference)];
    memcpy(held, first, size);
    memcpy(first, second, size);
    memcpy(second, held, size);
}

static void sift(char *items, size_t root, size_t count, size_t size, comparison *compare) {
    for (size_t child; (child = 2 * root + 1) < count; root = child) {
        if (child + 1 < count && compare(items + child * size, items + (child + 1) * size) < 0)
            child++;
        if (compare(items + root * size, items + child * size) >= 0)
            return;
        swap(items + root * size, items + child * size, size);
    }
}

/* A heapsort, since qsort may call the malloc of a program whose heap a dead context has spoilt. */
void summary_sort(void *array, size_t count, size_t size, comparison *compare) {
    char *items = array;
    for (size_t root = count / 2; root-- > 0;)
        sift(items, root, count, size, compare);
    while (count-- > 1) {
        swap(items, items + count * size, size);
        sift(items, 0, count, size, compare);
    }
}

/* Lowers a leak's severity by how sure we can be that the clean-up was never going to come. */
enum severity summary_doubt(const struct process_summary *summary, enum severity severity,
                            const char **why) {
    *why = summary->lost_records               ? " (the log lost records)"
           : summary->ending == ENDING_KILLED  ? " (the process was killed)"
           : summary->ending == ENDING_UNKNOWN ? " (how the process ended is unknown)"
                                               : "";
    if (summary->lost_records || summary->ending == ENDING_KILLED)
        return SEVERITY_NOTE;
    return summary->ending == ENDING_UNKNOWN && severity == SEVERITY_ERROR ? SEVERITY_WARNING
                                                                           : severity;
}
