/* Fills the status file (lib/common/status_file.h) with blocks. Stacks and names go there too, and
 * not into the log, which a healthy program should hardly add to. All of it needs the lock, unless
 * marked, but not the guard. Without a file every offset is 0. */
#pragma once

#include "lib/model/model.h"

/* `header` starts a mapping of STATUS_MOST_BYTES, of which the file backs `size`. `grow` has it
 * back at least `wanted`, and returns how much it now does; it must leave errno alone. */
void status_open(struct model *model, struct status_header *header, size_t size,
                 size_t (*grow)(size_t wanted));

/* A zeroed block, to be filled in before block_end. If the file has no room it is in the model's
 * own memory; NULL if there is none of that either. */
void *status_add(struct model *model, enum block_type type, size_t size);
uint32_t status_offset(const struct model *model, const void *block);
void status_set_place(struct model *model, const struct status_place *place);

/* `text` may be NULL. It must never change, since it is known by its address. */
uint32_t status_text(struct model *model, const char *text);

/* Publishes every stack that is new since the last time. */
void status_add_stacks(struct model *model);
bool status_has_stack(const struct model *model, uint32_t id); /* lock-free */

void status_thread_begin(struct model *model, struct thread *thread);
void status_thread_end(struct thread *thread);
bool status_any_thread_waits(struct model *model);
