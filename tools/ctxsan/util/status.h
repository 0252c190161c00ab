/* The command's exit statuses. */
#pragma once

enum {
    STATUS_CLEAN = 0,
    STATUS_FINDINGS = 1,
    STATUS_BAD_INPUT = 2,
    STATUS_SAW_NOTHING = 3,
    STATUS_CANNOT_EXECUTE = 126,
    STATUS_NOT_FOUND = 127,
    STATUS_SIGNAL_BASE = 128
};
