/* What a log tells of memory and of waits. */
#pragma once

struct memory_records;
