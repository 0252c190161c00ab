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
#include "shim/wrap/history.h"
#include "shim/wrap/pool_calls.h"
#include "shim/wrap/resources.h"
#include "shim/wrap/signatures.h"
#include "shim/wrap/wrap.h"

#define INLINE static inline __attribute__((always_inline))

/* Some 700 wrappers use up gcc's budget for inlining, and the last ones would call their tests. */
#define FLAT_WRAPPER __attribute__((flatten)) WRAPPER

struct fast_checks {
    uintptr_t target, stream;
    bool maybe_dead, event, streamed;
};

INLINE void fast_check(struct fast_checks *fast_checks, enum role role, uintptr_t value) {
    if (role == ROLE_LAUNCH_CONFIG) {
        fast_checks->maybe_dead |=
            RELAXED_LOAD(model.any_dead) && model_maybe_dead(&model, call_launch_event(value));
        value = call_launch_stream(value);
        role = ROLE_STREAM;
    }
    if (role == ROLE_STREAM) {
        fast_checks->streamed = true;
        fast_checks->stream = value;
    }
    if (role >= ROLE_CONTEXT && role <= ROLE_STREAM && value > LAST_DEFAULT_STREAM)
        fast_checks->target = value;
    if (role >= ROLE_CONTEXT && role < ROLE_MEMORY)
        fast_checks->maybe_dead |= model_maybe_dead(&model, value);
    fast_checks->maybe_dead |= role == ROLE_KERNEL_PARAMS || role == ROLE_COPY_PEER;
    fast_checks->maybe_dead |= role_hides_handles(role) && RELAXED_LOAD(model.any_dead);
    fast_checks->event |= role == ROLE_EVENT;
}

/* Events are made and destroyed too often for the slow way, and no other follower cares. */
INLINE bool is_followed(unsigned flags, bool event) {
    unsigned always = ALWAYS_FOLLOWED & ~(CALL_MAKES | (event ? CALL_FREES : 0));
    return (flags & always) || (flags & RELAXED_LOAD(model.followed));
}

INLINE bool is_clear(const struct fast_checks *fast_checks, unsigned flags) {
    struct thread *thread = local.ready;
    return LIKELY(thread && !fast_checks->maybe_dead) &&
           uses_work_is_clear(&model, thread, flags, fast_checks->target) &&
           !uses_displaced_library(thread, flags, fast_checks->target);
}

INLINE bool may_go_inline(const struct fast_checks *fast_checks, unsigned flags, uintptr_t first) {
    return !is_followed(flags, fast_checks->event) &&
           (!(flags & CALL_FREES) || (first && event_cache_remove(local.ready, first)));
}

INLINE int finish_inline(enum entry entry, unsigned flags, const uintptr_t *words,
                         struct caller caller, int result) {
    if (LIKELY(result == RESULT_SUCCESS)) {
        if ((flags & CALL_MAKES) && local.ready)
            wrap_made(local.ready, entry, words, caller);
        return RESULT_SUCCESS;
    }
    if ((flags & CALL_FREES) && result_is_refusal(result) && local.ready)
        event_cache_restore(local.ready, words[0]);
    return wrap_table_failed(entry, words, caller, result);
}

/* EACH(F, ARG(i, A), ARG(j, B)) is F(i, A) F(j, B). */
#define ARG(index, role) (index, ROLE_##role)
#define NO_ARGS (0, 0)
#define EACH(F, ...) EACH_OF(F, __VA_ARGS__, NO_ARGS, NO_ARGS, NO_ARGS, NO_ARGS, NO_ARGS, )
#define EACH_OF(F, one, two, three, four, five, six, ...) F one F two F three F four F five F six
_Static_assert(MAX_ROLES == 6, "EACH takes as many as a row may have");

#define FAST_CHECK(index, role) fast_check(&fast_checks, role, a##index);
#define WORD_COUNT(signature) (sizeof((uintptr_t[]){KEEP_##signature}) / sizeof(uintptr_t))

/* The slow way is a function of its own, or the quick one would save registers for its sake. */
#define CUSTOM(...)
#define ENTRY(symbol, name, since, flags, signature, ...)                                          \
    static __attribute__((noinline)) int slow_##symbol(PARAMETERS_##signature,                     \
                                                       struct caller caller, bool clear) {         \
        uintptr_t words[(flags)&CALL_CALLS_BACK ? 6 : WORD_COUNT(signature)] = {KEEP_##signature}; \
        struct wrapped_call wrapped;                                                               \
        wrap_before(&wrapped, ENTRY_##symbol, words, caller, clear);                               \
        return wrap_after(                                                                         \
            &wrapped, (flags)&CALL_CALLS_BACK                                                      \
                          ? wrap_call_with(ENTRY_##symbol, words)                                  \
                          : DRIVER_AS(ENTRY_##symbol, PARAMETERS_##signature)(PASS_##signature));  \
    }                                                                                              \
    FLAT_WRAPPER(symbol, (PARAMETERS_##signature)) {                                               \
        struct fast_checks fast_checks = {0};                                                      \
        EACH(FAST_CHECK, __VA_ARGS__)                                                              \
        bool clear = is_clear(&fast_checks, flags);                                                \
        if (is_pool_call(ENTRY_##symbol) && LIKELY(clear && pool_call_is_plain(flags)))            \
            return (frees_to_pool(ENTRY_##symbol) ? pool_free : pool_allocate)(                    \
                ENTRY_##symbol, (uintptr_t[]){KEEP_##signature}, CALLER);                          \
        if (!LIKELY(clear && may_go_inline(&fast_checks, flags, a0)))                              \
            return slow_##symbol(PASS_##signature, CALLER, clear);                                 \
        uintptr_t words[] = {KEEP_##signature};                                                    \
        struct thread *thread = local.ready;                                                       \
        struct history_ticket ticket;                                                              \
        const struct history_call call = {ENTRY_##symbol, flags, fast_checks.streamed,             \
                                          fast_checks.event, fast_checks.stream};                  \
        history_before(&ticket, thread, &call, words, CALLER);                                     \
        int result = ATTACHED_AS(ENTRY_##symbol, PARAMETERS_##signature)(PASS_##signature);        \
        result = history_after(&ticket, thread, &call, words, result);                             \
        return finish_inline(ENTRY_##symbol, flags, words, CALLER, result);                        \
    }
#include "shim/driver/entry_points.def"
