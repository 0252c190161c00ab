/* The signatures of the table's wrappers. An integer, handle or pointer of any width travels in one
 * word on both architectures, so only floats and large structures need their own types. Each
 * signature has its PARAMETERS, and what it must PASS on. */
#pragma once

#include <stdint.h>

struct block {
    char bytes[64];
};

#define PARAMETERS_WORDS0 uintptr_t a0 /* a register that nobody reads */
#define PARAMETERS_WORDS1 uintptr_t a0
#define PARAMETERS_WORDS2 PARAMETERS_WORDS1, uintptr_t a1
#define PARAMETERS_WORDS3 PARAMETERS_WORDS2, uintptr_t a2
#define PARAMETERS_WORDS4 PARAMETERS_WORDS3, uintptr_t a3
#define PARAMETERS_WORDS5 PARAMETERS_WORDS4, uintptr_t a4
#define PARAMETERS_WORDS6 PARAMETERS_WORDS5, uintptr_t a5
#define PARAMETERS_WORDS7 PARAMETERS_WORDS6, uintptr_t a6
#define PARAMETERS_WORDS8 PARAMETERS_WORDS7, uintptr_t a7
#define PARAMETERS_WORDS9 PARAMETERS_WORDS8, uintptr_t a8
#define PARAMETERS_WORDS10 PARAMETERS_WORDS9, uintptr_t a9
#define PARAMETERS_WORDS11 PARAMETERS_WORDS10, uintptr_t a10
#define PARAMETERS_WORDS12 PARAMETERS_WORDS11, uintptr_t a11
#define PARAMETERS_WORDS13 PARAMETERS_WORDS12, uintptr_t a12
#define PARAMETERS_WORDS14 PARAMETERS_WORDS13, uintptr_t a13
#define PARAMETERS_WORDS15 PARAMETERS_WORDS14, uintptr_t a14
#define PARAMETERS_WORDS16 PARAMETERS_WORDS15, uintptr_t a15
#define PARAMETERS_WF uintptr_t a0, float a1
#define PARAMETERS_WFF uintptr_t a0, float a1, float a2
#define PARAMETERS_WWF uintptr_t a0, uintptr_t a1, float a2
#define PARAMETERS_WB uintptr_t a0, struct block a1
#define PARAMETERS_WBW uintptr_t a0, struct block a1, uintptr_t a2

#define PASS_WORDS0 a0
#define PASS_WORDS1 a0
#define PASS_WORDS2 PASS_WORDS1, a1
#define PASS_WORDS3 PASS_WORDS2, a2
#define PASS_WORDS4 PASS_WORDS3, a3
#define PASS_WORDS5 PASS_WORDS4, a4
#define PASS_WORDS6 PASS_WORDS5, a5
#define PASS_WORDS7 PASS_WORDS6, a6
#define PASS_WORDS8 PASS_WORDS7, a7
#define PASS_WORDS9 PASS_WORDS8, a8
#define PASS_WORDS10 PASS_WORDS9, a9
#define PASS_WORDS11 PASS_WORDS10, a10
#define PASS_WORDS12 PASS_WORDS11, a11
#define PASS_WORDS13 PASS_WORDS12, a12
#define PASS_WORDS14 PASS_WORDS13, a13
#define PASS_WORDS15 PASS_WORDS14, a14
#define PASS_WORDS16 PASS_WORDS15, a15
#define PASS_WF a0, a1
#define PASS_WFF a0, a1, a2
#define PASS_WWF a0, a1, a2
#define PASS_WB a0, a1
#define PASS_WBW a0, a1, a2

/* What a wrapper KEEPs of its arguments, a word each. */
#define KEEP_WORDS0 PASS_WORDS0
#define KEEP_WORDS1 PASS_WORDS1
#define KEEP_WORDS2 PASS_WORDS2
#define KEEP_WORDS3 PASS_WORDS3
#define KEEP_WORDS4 PASS_WORDS4
#define KEEP_WORDS5 PASS_WORDS5
#define KEEP_WORDS6 PASS_WORDS6
#define KEEP_WORDS7 PASS_WORDS7
#define KEEP_WORDS8 PASS_WORDS8
#define KEEP_WORDS9 PASS_WORDS9
#define KEEP_WORDS10 PASS_WORDS10
#define KEEP_WORDS11 PASS_WORDS11
#define KEEP_WORDS12 PASS_WORDS12
#define KEEP_WORDS13 PASS_WORDS13
#define KEEP_WORDS14 PASS_WORDS14
#define KEEP_WORDS15 PASS_WORDS15
#define KEEP_WORDS16 PASS_WORDS16
#define KEEP_WF a0
#define KEEP_WFF a0
#define KEEP_WWF a0, a1
#define KEEP_WB a0, (uintptr_t)&a1
#define KEEP_WBW a0, (uintptr_t)&a1, a2
