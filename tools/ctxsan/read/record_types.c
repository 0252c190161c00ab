/* Which reader takes which type of record. */
#include "tools/ctxsan/read/record.h"

#include <string.h>

/* The commonest first. */
static const struct {
    const char *type;
    record_reader *read;
} readers[] = {
    {"trace", read_trace},
    {"bound", read_bound},
    {"retain", read_retain},
    {"release", read_release},
    {"context", read_context},
    {"end", read_end},
    {"identity", read_identity},
    {"worked", read_worked},
    {"stack", read_stack},
    {"repeat", read_repeat},
    {"finding", read_finding},
    {"thread", read_thread},
    {"module", read_module},
    {"reset", read_reset},
    {"device", read_device},
    {"init", read_init},
    {"python", read_python},
    {"cupti", read_cupti},
    {"gap", read_gap},
    {"lost", read_lost},
    {"exit", read_ending},
    {"ended", read_ending},
    {"header", read_second_header},
};

const char *record_apply(struct report *report, struct process *process, const cJSON *record) {
    const char *type = field_peek(record, "type");
    if (!type)
        return "the record has no type";
    for (size_t i = 0; i < COUNT_OF(readers); i++)
        if (!strcmp(type, readers[i].type))
            return readers[i].read(&(struct record){report, process, record});
    return NULL;
}
