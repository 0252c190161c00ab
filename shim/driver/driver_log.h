/* The driver's own log of errors, which it keeps from CUDA 12.9 on. */
#pragma once

#include "lib/model/calls.h"

enum {
    DRIVER_LOG_SIZE = 512
};

/* In the guard, without the lock, just after `call` failed. NULL if the log does not say why. */
const char *driver_log_last_error(const struct call *call, int result, char line[DRIVER_LOG_SIZE]);
