/* Which reader takes which type of record. */
#include "tools/ctxsan/read/record.h"

#include <string.h>

/* The commonest first. */
static const struct record_type basic_types[] = {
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
    {"failed", read_failed},
    {"resource_id", read_resource_id},
    {"sequel", read_sequel},
    {"thread", read_thread},
    {"module", read_module},
    {"reset", read_reset},
    {"churn", read_churn},
    {"doubt", read_doubt},
    {"summarising", read_summarising},
    {"device", read_device},
    {"init", read_init},
    {"python", read_python},
    {"cupti", read_cupti},
    {"gap", read_gap},
    {"lost", read_lost},
    {"exit", read_ending},
    {"ended", read_ending},
    {"header", read_second_header},
    {NULL, NULL},
};

static const struct record_type *const lists[] = {basic_types, memory_record_types,
                                                  ipc_record_types, unmapped_record_types};

const char *record_apply(struct report *report, struct process *process, const cJSON *record) {
    const char *type = field_peek(record, "type");
    if (!type)
        return "the record has no type";
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        for (const struct record_type *row = lists[i]; row->type; row++)
            if (!strcmp(type, row->type))
                return row->read(&(struct record){report, process, record});
    return NULL;
}
