/* For a function that passes any driver call on. None of the stand-in's takes more than
 * cuLaunchKernel's eleven words, and spare ones do no harm. */
#pragma once

#define ANY_PARAMETERS \
    long a, long b, long c, long d, long e, long f, long g, long h, long i, long j, long k
#define ANY_ARGUMENTS a, b, c, d, e, f, g, h, i, j, k
