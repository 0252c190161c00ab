/* Follows SMs from the split that made a group of them, through its description, to a green
 * context. A group is a plain structure that programs copy, so it is known by its address and its
 * bytes. Only the latest groups and descriptions are kept. */
#pragma once

#include "lib/model/model.h"

/* `input` is the hash of the group that was split. Its results follow. */
struct split splits_begin(struct model *model, uint64_t input, const struct event *event);
void splits_add_group(struct model *model, const struct split *split, struct sm_group group);

void splits_describe(struct model *model, uintptr_t description, struct sm_group group);
struct split splits_find_description(const struct model *model, uintptr_t description);
