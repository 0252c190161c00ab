#include "tools/ctxsan/analyse/joins.h"

void gpu_fault_join(struct report *report) {
    (void)report;
}
