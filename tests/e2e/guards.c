/* Who is blamed when a guard has bound a context and put back what it found. */
#include "tests/support/cases.h"

#define CASE(...) CASE_IN(guards, __VA_ARGS__)

CASE(switch_before_own_guard, ANY, "error wrong-context !switched @restored")
CASE(switch_before_a_librarys_guard, ANY, "error wrong-context !pushed")
CASE(early_pop_before_a_librarys_guard, ANY, "error wrong-context !too_early")
CASE(last_pop_before_a_librarys_guard, ANY, "error no-context !too_early")
CASE(only_a_librarys_guard_bound_this_thread, ANY, "error no-context !used")
CASE(called_back_inside_a_librarys_guard, ANY, "no context-clobbered")
CASE(query_with_no_context, ANY, "note no-context x1 !too_early @used")
