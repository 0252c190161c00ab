#include "tools/ctxsan/read/record.h"

const struct record_type ipc_record_types[] = {{NULL, NULL}};
