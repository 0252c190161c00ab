/* Amounts of memory, as people read them. */
#pragma once

#include <stdint.h>

struct size_text {
    char text[24];
};

/* "512 bytes", "20 MiB", "1.5 GiB". As an argument, size_text(n).text lasts for the call. */
struct size_text size_text(int64_t bytes);
