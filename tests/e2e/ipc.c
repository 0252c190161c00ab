/* ipc-lifetime. What takes two logs to tell is in the report alone. */
#include "tests/support/cases.h"

#define CASE(...) CASE_IN(ipc, __VA_ARGS__)

CASE(ipc_opened_by_exporter, ANY, "error ipc-lifetime x1 !opened @export_frame")
CASE(ipc_opened_after_exporter_exit, ANY,
     "error ipc-lifetime x1 !send_frame_and_quit @opened unprinted")
CASE(ipc_freed_while_imported, ANY,
     "warning ipc-lifetime x1 !recycle_frame @frame_read @opened @export_frame unprinted")
CASE(ok_ipc_closed_before_free, ANY, "no ipc-lifetime")
