/* `ctxsan status`. */
#include "tools/ctxsan/commands/commands.h"

#include "tools/ctxsan/util/status.h"

int command_status(int count, char **arguments) {
    struct request request;
    request_init(&request);
    if (!request_read_environment(&request) ||
        !flags_parse(&request, COMMAND_STATUS, count, arguments))
        return STATUS_BAD_INPUT;
    if (request.help)
        return print_help("status");
    return STATUS_SAW_NOTHING;
}
