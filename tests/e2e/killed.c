/* Which launches are suspects when a context is killed. */
#include "tests/support/cases.h"

#define CASE(...) CASE_IN(faulting_killed, __VA_ARGS__)

CASE(bad_address_seen_by_copy, ANY, "error context-killed @scatter_with_bad_index")
CASE(assert_seen_by_watchdog, ANY, "error context-killed @embed_unknown_token")
CASE(misaligned_on_second_stream, ANY, "error context-killed @fill_sliced_view")
CASE(trap_inside_graph, ANY, "error context-killed @record_wait_for_peer")
CASE(kernel_given_freed_pointer, ANY, "error context-killed @use_workspace")
CASE(ok_out_of_memory_then_retry, ANY, "no context-killed")
