/* Records of binaries and call stacks. */
#include "tools/ctxsan/read/record.h"

const char *read_module(const struct record *record) {
    const cJSON *json = record->json;
    const char *build_id = field_text(json, "build_id");
    return record_add(&record->process->modules, json,
                      stacks_binary(&record->report->stacks, field_text_or(json, "path", "?"),
                                    build_id && *build_id ? build_id : NULL,
                                    field_number(json, "size"), field_number(json, "mtime"),
                                    field_flag(json, "interpreter")));
}

const char *read_stack(const struct record *record) {
    struct stacks *stacks = &record->report->stacks;
    struct location *locations[4 * MAX_STACK_DEPTH];
    size_t count = 0;
    for (const cJSON *frame = field_items(record->json, "frames");
         frame && count < COUNT_OF(locations); frame = frame->next) {
        const char *file = field_text(frame, "file");
        locations[count++] =
            file ? stacks_python(stacks, field_text_or(frame, "function", "?"), file,
                                 field_int(frame, "line"), record->process->cwd)
                 : stacks_native(stacks, record_cited(&record->process->modules, frame, "module"),
                                 field_hex(frame, "offset"));
    }
    return record_add(&record->process->stacks, record->json,
                      stacks_share(stacks, locations, count, field_text(record->json, "library")));
}
