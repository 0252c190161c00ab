#pragma once

#define LIKELY(condition) __builtin_expect(!!(condition), 1)
