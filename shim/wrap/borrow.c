#include "shim/wrap/borrow.h"

#include "lib/model/contexts.h"
#include "shim/host/guard.h"
#include "shim/session/session.h"

#include <errno.h>
#include <time.h>

/* The borrower may be waiting for work that waits for the thread that we hold back. */
enum {
    MOST_NAPS = 5000,
    NAP = 1000000 /* nanoseconds */
};

bool borrow_is_possible(struct context *context) {
    const struct context *owner = context_resource_owner(&model, context);
    return owner && !owner->enders;
}

uint32_t borrow_begin(struct context *context) {
    if (!borrow_is_possible(context))
        return 0;
    struct context *owner = context_resource_owner(&model, context);
    owner->borrowers++;
    return owner->id;
}

void borrow_end(uint32_t id) {
    if (!id)
        return;
    lock();
    struct context *owner = context_by_id(&model, id);
    if (owner)
        owner->borrowers--;
    unlock();
}

uint32_t borrow_ban_begin(struct context *context) {
    struct context *owner = context_resource_owner(&model, context);
    if (!owner)
        return 0;
    owner->enders++;
    return owner->id;
}

static bool is_borrowed(uint32_t id) {
    lock();
    const struct context *owner = context_by_id(&model, id);
    bool borrowed = owner && owner->borrowers;
    unlock();
    return borrowed;
}

void borrow_await_return(uint32_t id) {
    int saved = errno;
    for (unsigned naps = 0; id && naps < MOST_NAPS && is_borrowed(id); naps++)
        nanosleep(&(struct timespec){.tv_nsec = NAP}, NULL);
    errno = saved;
}

void borrow_ban_end(uint32_t id) {
    if (!id)
        return;
    lock();
    struct context *owner = context_by_id(&model, id);
    if (owner)
        owner->enders--;
    unlock();
}
