#include "lib/model/holdings.h"

void holdings_end_context(struct model *model, struct context *context) {
    (void)model, (void)context;
}
