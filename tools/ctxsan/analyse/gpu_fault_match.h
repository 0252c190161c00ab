/* Which of a killed context's suspects is the launch that a core dump describes. */
#pragma once

#include "tools/ctxsan/read/core_dump.h"
#include "tools/ctxsan/report/report.h"

/* A suspect, or the one that the shim already knows to be the cause. */
bool event_is_launch(const struct finding_event *event);

/* Sets `kept[i]` for each launch among the story's events that the fault may be in, and returns
 * how many those are. Launches that differ in nothing that a report shows count as the first. */
size_t gpu_fault_match(const struct finding *story, const struct gpu_fault *fault, bool *kept);

/* The first argument of a launch that lies in the memory of a "freed" event, or 0. */
uint64_t launch_points_into(const struct finding_event *launch, const struct finding_event *freed);
