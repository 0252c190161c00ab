#include "tools/ctxsan/formats/text.h"

void text_memory(const struct printer *out, struct report *report) {
    (void)out, (void)report;
}
