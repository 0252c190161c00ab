/* A row of a table of cases: one function of tests/programs/cases, and what it must find.
 *
 *     #define CASE(...) CASE_IN(captures, __VA_ARGS__)
 *     CASE(name, ANY, "error capture-broken !broke @began")
 *
 * The clauses are those of findings.h. ANY also runs on a real driver, whose answers must then be
 * the stand-in's. */
#pragma once

#include "tests/support/findings.h"

enum needs {
    ANY,
    STAND_IN
};

void check_case(const char *name, enum needs needs, const char *findings);

#define CASE_IN(suite, name, needs, findings) \
    Test(suite, name) {                       \
        check_case(#name, needs, findings);   \
    }
