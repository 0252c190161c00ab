#include "lib/model/callbacks.h"

enum {
    MAX_WITH_STACKS = MAX_CALLBACKS / 4 * 3 /* the rest are kept for functions not yet seen */
};

static struct callback *find(const struct callbacks *callbacks, const struct callback_key *key) {
    struct callback *callback;
    HASH_FIND(hh, callbacks->by_key, key, sizeof *key, callback);
    return callback;
}

int callback_add(struct model *model, uintptr_t function, enum callback_kind kind,
                 const struct event *queued) {
    if (!model->callbacks && !(model->callbacks = memory_get(sizeof *model->callbacks)))
        return UNKNOWN;
    struct callbacks *callbacks = model->callbacks;
    unsigned count = HASH_COUNT(callbacks->by_key);
    struct callback_key key = {function, queued->stack, kind};
    struct callback *callback = find(callbacks, &key);
    if (!callback && count >= MAX_WITH_STACKS) {
        key.stack = 0;
        callback = find(callbacks, &key);
    }
    if (!callback && count < MAX_CALLBACKS) {
        callback = &callbacks->entries[count];
        callback->key = key;
        HASH_ADD(hh, callbacks->by_key, key, sizeof key, callback);
    }
    if (!callback || !HASH_HOLDS(hh, callback))
        return UNKNOWN;
    if (key.stack)
        callback->queued = *queued;
    return (int)(callback - callbacks->entries);
}
