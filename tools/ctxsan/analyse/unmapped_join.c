#include "tools/ctxsan/analyse/joins.h"

void unmapped_join(struct report *report) {
    (void)report;
}
