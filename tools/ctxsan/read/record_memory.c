#include "tools/ctxsan/read/record.h"

const struct record_type memory_record_types[] = {{NULL, NULL}};
