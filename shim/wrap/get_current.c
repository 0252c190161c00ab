#include "shim/wrap/get_current.h"

#include "shim/session/session.h"
#include "shim/wrap/wrap.h"

get_current_function *_Atomic get_current_shortcut;
static _Atomic bool watched;

static void reset_after_fork(void) {
    get_current_shortcut = NULL;
}

void get_current_allow_shortcut(get_current_function *driver) {
    if (RELAXED_LOAD(watched))
        return;
    session_on_fork(reset_after_fork);
    get_current_shortcut = driver;
    if (watched)
        get_current_shortcut = NULL;
}

void wrap_watch_get_current(void) {
    if (RELAXED_LOAD(watched))
        return;
    watched = true;
    get_current_shortcut = NULL;
}
