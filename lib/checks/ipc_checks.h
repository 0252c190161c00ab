/* The findings of `ipc-lifetime` that one process can make. The viewer makes the rest. */
#pragma once

#include "lib/model/call_record.h"
#include "lib/model/shares.h"

void report_opened_by_exporter(struct model *model, const struct failure *failure,
                               const struct share *export);

/* A note, which the viewer makes an error if the exporter's log explains it. */
void report_handle_refused(struct model *model, const struct failure *failure, uint64_t digest);
