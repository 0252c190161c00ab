/* The driver's results, by number and by name. */
#pragma once

#include <stdbool.h>

enum {
    RESULT_SUCCESS = 0,
#define RESULT(name, number, ...) RESULT_##name = (number),
#include "lib/common/results.def"
#undef RESULT
};

/* "CUDA_ERROR_ILLEGAL_ADDRESS", or "an unknown error". */
const char *result_name(int result);
bool result_is_sticky(int result);
