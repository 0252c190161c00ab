#include "lib/log/labels.h"

const char *label_text(uint32_t label) {
    (void)label;
    return NULL;
}

bool label_ignores(uint32_t label, enum check check) {
    (void)label, (void)check;
    return false;
}

void label_add_fields(struct text *line, uint32_t label) {
    (void)line, (void)label;
}
