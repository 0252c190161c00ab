/* capture-broken. */
#include "tests/support/cases.h"

#define CASE(...) CASE_IN(captures, __VA_ARGS__)

CASE(capture_broken_by_loader_thread, ANY,
     "error capture-broken x1 !pin_next_batch @begun @next_launch")
CASE(capture_broken_by_legacy_stream, ANY,
     "error capture-broken x1 !upload_size @begun @next_launch")
CASE(capture_broken_by_destructor, ANY,
     "error capture-broken x1 !destroy_old_tensor @begun @next_launch")
CASE(capture_fork_not_joined, ANY,
     "error capture-broken x1 !prefetch_on_side_stream @begun @capture_end")
CASE(capture_ended_on_another_thread, ANY, "error capture-broken x1 !start_recording @capture_end")
CASE(ok_capture_beside_loader_thread, ANY, "no capture-broken")
