/* The page's data on a process's memory and on what its threads waited for. */
#pragma once

#include "tools/ctxsan/formats/formats.h"

void html_memory_members(struct json *json, struct report *report, const struct process *process);
