#include "tools/ctxsan/analyse/joins.h"

void ipc_join(struct report *report) {
    (void)report;
}
