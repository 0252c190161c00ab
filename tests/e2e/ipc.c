/* ipc-lifetime. What takes two logs to tell is in the report alone. */
#include "tests/support/cases.h"

#define CASE(...) CASE_IN(ipc, __VA_ARGS__)

CASE(ipc_opened_by_exporter, ANY, "error ipc-lifetime x1 !opened @export_frame")
CASE(ipc_opened_after_exporter_exit, ANY,
     "error ipc-lifetime x1 !send_frame_and_quit @opened unprinted")
CASE(ipc_freed_while_imported, ANY,
     "warning ipc-lifetime x1 !recycle_frame @frame_read @opened @export_frame unprinted")
CASE(ok_ipc_closed_before_free, ANY, "no ipc-lifetime")
CASE(ipc_opened_after_free, ANY,
     "error ipc-lifetime x1 !recycle_frame @opened @export_frame unprinted")
CASE(ipc_freed_while_open_but_unused, ANY, "note ipc-lifetime x1 !recycle_frame @opened")
CASE(ipc_opened_twice_and_closed_once, ANY,
     "warning ipc-lifetime x1 !recycle_frame @frame_read unprinted")
CASE(ipc_freed_before_a_kernel_writes_it, ANY,
     "warning ipc-lifetime x1 !recycle_frame @frame_written unprinted")
CASE(ipc_used_after_exporter_reset, ANY,
     "warning ipc-lifetime x1 !producer_reset @frame_read unprinted")
CASE(ipc_opened_after_exporter_was_killed, ANY,
     "error ipc-lifetime x1 !export_frame @opened unprinted")
CASE(ok_ipc_mapping_outlives_exporter, ANY, "no ipc-lifetime")
CASE(ipc_refused_for_its_flags, ANY, "note ipc-lifetime x1 @export_frame")

CASE(ipc_event_opened_by_exporter, ANY, "error ipc-lifetime x1 !event_opened @export_event")
CASE(ipc_event_opened_after_exporter_exit, ANY,
     "warning ipc-lifetime x1 !export_event @event_opened @event_awaited unprinted")
CASE(ipc_event_opened_after_destroy, ANY, "note ipc-lifetime x1 !event_destroyed @event_opened")
CASE(ok_ipc_event_handle_used_again, STAND_IN, "")
CASE(ipc_event_awaited_after_destroy, ANY,
     "warning ipc-lifetime x1 !event_destroyed @event_awaited unprinted")
CASE(ok_ipc_event_closed_first, ANY, "no ipc-lifetime")

Test(ipc, the_log_stays_flat_and_keeps_a_late_fault, .init = needs_stand_in) {
    struct run *few = RUN("cases ipc_many_batches 600"), *many = RUN("cases ipc_many_batches 3000");
    expect_findings(many, "warning ipc-lifetime x1 !batch_freed @frame_read unprinted");
    EXPECT(many, count_records(many, "export") == count_records(few, "export"));
    EXPECT(many, log_bytes(many) < log_bytes(few) * 11 / 10);
}
