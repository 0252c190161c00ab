/* CTXSAN_TRACE: each thread's binds, kept in a ring that it fills without the lock. */
#pragma once

#include "lib/model/model.h"

void trace_begin(struct model *model, struct thread *thread);
void trace_end(struct model *model, struct thread *thread);

/* Lock-free. Notes what is current now; true when the ring needs a flush before the next. */
bool trace_add(struct thread *thread, enum op op, int64_t time);
void trace_add_locked(struct model *model, struct thread *thread, enum op op, int64_t time);

void trace_flush(struct model *model, struct thread *thread);
void trace_flush_all(struct model *model);
