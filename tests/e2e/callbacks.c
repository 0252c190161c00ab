/* callback-call. */
#include "tests/support/cases.h"

#define CASE(...) CASE_IN(callbacks, __VA_ARGS__)

CASE(free_in_host_function, ANY, "error callback-call x1 !free_when_done @queued")
CASE(ok_host_function_defers_free, ANY, "no callback-call")
