#include "tools/ctxsan/analyse/joins.h"

void memory_join(struct report *report) {
    (void)report;
}
