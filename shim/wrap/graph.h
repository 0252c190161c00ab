/* Follows which kernels each graph has, for the launch history. */
#pragma once

#include "lib/model/launches.h"
#include "shim/driver/entries.h"
#include "shim/host/guard.h"

/* Outside the guard. If the stream is being captured, adds the launch to its graph and says so. */
bool graph_capture_launch(struct thread *thread, enum entry entry, const struct launch *launch,
                          uintptr_t stream, struct caller caller);
