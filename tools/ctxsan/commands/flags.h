/* From the command line to a request. */
#pragma once

#include "tools/ctxsan/report/request.h"

enum command {
    COMMAND_RUN = 1,
    COMMAND_REPORT = 2,
    COMMAND_STATUS = 4,
    COMMAND_BOTH = COMMAND_RUN | COMMAND_REPORT,
    COMMAND_READERS = COMMAND_REPORT | COMMAND_STATUS,
    COMMAND_ALL = COMMAND_BOTH | COMMAND_STATUS
};

void request_init(struct request *request);

/* The variables that matter to a reader of logs; the rest were for the run, and its logs record
 * them. Complains and returns false on a bad value. */
bool request_read_environment(struct request *request);

/* `arguments[0]` is the command's name. For `run`, each CTXSAN_* flag also sets its variable.
 * Complains and returns false on bad usage. */
bool flags_parse(struct request *request, enum command command, int count, char **arguments);

void flags_print(const struct printer *out, enum command command);
