/* Names come from other people's programs, and may hold any bytes. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* As in the log, a byte that is not valid UTF-8 stands as this character plus the byte. */
enum {
    RAW_BYTE_BASE = 0xEF00
};

/* Reads one character and steps over it. `*text` must not be at its end. */
uint32_t unicode_next(const char **text);

bool unicode_is_raw_byte(uint32_t character);

/* False for what could move the cursor, break a line or reorder the text around it. */
bool unicode_is_inert(uint32_t character);

/* The path that the system knows, from the way that a log spells it. In the pool. */
char *unicode_to_path(const char *text);
