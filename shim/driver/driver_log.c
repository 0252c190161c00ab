#include "shim/driver/driver_log.h"

const char *driver_log_last_error(const struct call *call, int result, char line[DRIVER_LOG_SIZE]) {
    (void)call, (void)result;
    *line = 0;
    return NULL;
}
