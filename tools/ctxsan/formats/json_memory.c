#include "tools/ctxsan/formats/json_parts.h"

void json_memory(struct json *json, struct report *report, const struct process *process) {
    (void)json, (void)report, (void)process;
}
