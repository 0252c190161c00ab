/* A percentage on stderr while logs are read, if that is a terminal and there is much to read. */
#pragma once

#include <stdint.h>

void progress_begin(uint64_t total_bytes);
void progress_advance(uint64_t bytes);
void progress_clear(void);
