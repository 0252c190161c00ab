/* cuMemAllocAsync, cuMemFreeAsync and their kin take well under a microsecond, so the table's
 * wrappers send them here, where a repeat needs none of the followers (lib/model/loans.h). */
#pragma once

#include "lib/model/captures.h"
#include "shim/host/settings.h"
#include "shim/wrap/follow.h"

static inline __attribute__((always_inline)) bool frees_to_pool(enum entry entry) {
    return entry == ENTRY_cuMemFreeAsync || entry == ENTRY_cuMemFreeAsync_ptsz;
}

static inline __attribute__((always_inline)) bool names_pool(enum entry entry) {
    return entry == ENTRY_cuMemAllocFromPoolAsync || entry == ENTRY_cuMemAllocFromPoolAsync_ptsz;
}

static inline __attribute__((always_inline)) bool is_pool_call(enum entry entry) {
    return entry == ENTRY_cuMemAllocAsync || entry == ENTRY_cuMemAllocAsync_ptsz ||
           names_pool(entry) || frees_to_pool(entry);
}

/* No follower has a use for such a call just now, beyond counting its memory. */
static inline bool pool_call_is_plain(unsigned flags) {
    return !(flags & RELAXED_LOAD(model.followed)) && !captures_any_open(&model) &&
           settings.faults != FAULTS_EXACT && !local.locked;
}

/* Each makes the call, for a thread that has a record, and whose inline tests found nothing dead.
 */
int pool_allocate(enum entry entry, uintptr_t *arguments, struct caller caller);
int pool_free(enum entry entry, uintptr_t *arguments, struct caller caller);
