/* docs/log-format.md describes each version. The command reads them all. */
#pragma once

enum {
    OLDEST_LOG_VERSION = 1,
    LOG_VERSION = 2
};
