/* One wrapper for each row of the table: tell the model, call the driver, tell the model.
 *
 * A row's roles are constants, so `fast_check` compiles to a few tests of just the arguments that
 * are handles. Only a call that fails them, fails, or makes or frees something leaves the wrapper.
 */
#include "lib/model/event_cache.h"
#include "lib/model/resources.h"
#include "lib/track/uses.h"
#include "shim/driver/driver.h"
#include "shim/driver/entries.h"
#include "shim/host/guard.h"
#include "shim/wrap/resources.h"
#include "shim/wrap/signatures.h"
#include "shim/wrap/wrap.h"

#define INLINE static inline __attribute__((always_inline))

/* Some 700 wrappers use up gcc's budget for inlining, and the last ones would call their tests. */
#define FLAT_WRAPPER __attribute__((flatten)) WRAPPER

struct fast_checks {
    uintptr_t target;
    bool maybe_dead, event;
};

INLINE void fast_check(struct fast_checks *fast_checks, enum role role, uintptr_t value) {
    if (role == ROLE_LAUNCH_CONFIG) {
        value = call_launch_stream(value);
        role = ROLE_STREAM;
    }
    if (role >= ROLE_CONTEXT && role <= ROLE_STREAM && value > LAST_DEFAULT_STREAM)
        fast_checks->target = value;
    if (role >= ROLE_CONTEXT && role < ROLE_MEMORY)
        fast_checks->maybe_dead |= model_maybe_dead(&model, value);
    fast_checks->maybe_dead |= role == ROLE_KERNEL_PARAMS || role == ROLE_COPY_PEER;
    fast_checks->event |= role == ROLE_EVENT;
}

INLINE bool frees(unsigned flags) {
    return flags & (CALL_FREES | CALL_UNLOADS);
}

INLINE bool passes(const struct fast_checks *fast_checks, unsigned flags, uintptr_t first) {
    struct thread *thread = local.ready;
    if (!LIKELY(thread && !fast_checks->maybe_dead))
        return false;
    if (frees(flags))
        return fast_checks->event && first && event_cache_remove(thread, first);
    return uses_work_is_clear(&model, thread, flags, fast_checks->target) &&
           !uses_displaced_library(thread, flags, fast_checks->target);
}

/* EACH(F, ARG(i, A), ARG(j, B)) is F(i, A) F(j, B). */
#define ARG(index, role) (index, ROLE_##role)
#define NO_ARGS (0, 0)
#define EACH(F, ...) EACH_OF(F, __VA_ARGS__, NO_ARGS, NO_ARGS, NO_ARGS, NO_ARGS, NO_ARGS, )
#define EACH_OF(F, one, two, three, four, five, six, ...) F one F two F three F four F five F six
_Static_assert(MAX_ROLES == 6, "EACH takes as many as a row may have");

#define FAST_CHECK(index, role) fast_check(&fast_checks, role, a##index);
#define STORE(index, role) words[index] = a##index;

/* The slow way is a function of its own, or the quick one would save registers for its sake. */
#define CUSTOM(...)
#define ENTRY(symbol, name, since, flags, signature, ...)                                         \
    static __attribute__((noinline)) int slow_##symbol(PARAMETERS_##signature,                    \
                                                       struct caller caller) {                    \
        uintptr_t words[MAX_PARAMETERS];                                                          \
        EACH(STORE, __VA_ARGS__)                                                                  \
        bool explained = wrap_before(ENTRY_##symbol, words, caller);                              \
        struct freed freed =                                                                      \
            frees(flags) ? wrap_before_free(ENTRY_##symbol, a0) : (struct freed){0};              \
        int result = DRIVER_AS(ENTRY_##symbol, PARAMETERS_##signature)(PASS_##signature);         \
        if (frees(flags))                                                                         \
            wrap_after_free(freed, a0, result);                                                   \
        return wrap_after(ENTRY_##symbol, words, caller, result, explained);                      \
    }                                                                                             \
    FLAT_WRAPPER(symbol, (PARAMETERS_##signature)) {                                              \
        uintptr_t words[MAX_PARAMETERS];                                                          \
        struct fast_checks fast_checks = {0};                                                     \
        EACH(FAST_CHECK, __VA_ARGS__)                                                             \
        EACH(STORE, __VA_ARGS__)                                                                  \
        if (!LIKELY(passes(&fast_checks, flags, a0)))                                             \
            return slow_##symbol(PASS_##signature, CALLER);                                       \
        int result = ATTACHED_AS(ENTRY_##symbol, PARAMETERS_##signature)(PASS_##signature);       \
        if (frees(flags) && result != RESULT_SUCCESS && result_is_refusal(result) && local.ready) \
            event_cache_restore(local.ready, a0);                                                 \
        if (!LIKELY(result == RESULT_SUCCESS) || ((flags)&CALL_MAKES))                            \
            return wrap_after(ENTRY_##symbol, words, CALLER, result, false);                      \
        return RESULT_SUCCESS;                                                                    \
    }
#include "shim/driver/entry_points.def"
