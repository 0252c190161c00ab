/* docs/log-format.md describes each version. The command reads them all. */
#pragma once

enum {
    LOG_VERSION = 1
};
