/* Stream capture, and the calls that invalidate it. Every function here needs the driver's lock. */
#pragma once

#include "tools/sim/work.h"

/* Whether a stream or an event, which may be NULL, is part of an open capture. */
bool capture_holds(const struct object *object);
CUresult capture_add(struct object *stream, const struct work *work);
CUresult capture_record_event(struct object *event, const struct object *stream);
CUresult capture_wait_event(const struct queue *queue, const struct object *event, unsigned flags);
void capture_forget_stream(struct object *stream);

/* Each of these fails, and invalidates the captures that forbid the call, if there are any. */
CUresult capture_refuse_unsafe(void); /* what the capture modes govern */
CUresult capture_refuse_legacy(const struct queue *queue);
CUresult capture_refuse_in_context(CUcontext context);
CUresult capture_refuse_on(const struct object *object, CUresult result);
