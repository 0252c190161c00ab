/* Names come from other people's programs, and may hold any bytes. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The length of the UTF-8 sequence at `string`, or 0 if there is no valid one. */
size_t utf8_decode(const char *string, uint32_t *code);

/* False for what could move the cursor, break a line or reorder the text around it. */
bool utf8_is_printable(uint32_t code);
