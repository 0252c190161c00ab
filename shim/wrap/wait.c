/* Publishes the blocking call that a thread is in, and the launches that it waits for. Whether a
 * wait will be long is not known until it is too late to say, so each one is published: with no
 * lock, once its stacks and names are in the file. */
#include "lib/model/awaited.h"
#include "lib/model/loans.h"
#include "lib/model/status.h"
#include "shim/host/rough_clock.h"
#include "shim/wrap/call_site.h"
#include "shim/wrap/pools.h"

static uint32_t text_of(struct thread *thread, const char *text) {
    struct cached_text *cached =
        &thread->status.texts[(hash_mix(0, (uintptr_t)text) >> 32) % TEXT_CACHE_SLOTS];
    if (text && !LIKELY(cached->text == text)) {
        lock();
        *cached = (struct cached_text){text, status_text(&model, text)};
        unlock();
    }
    return text ? cached->offset : 0;
}

static uint32_t stack_of(uint32_t id) {
    if (!LIKELY(status_has_stack(&model, id))) {
        lock();
        status_add_stacks(&model);
        unlock();
    }
    return id;
}

void wait_before(struct wrapped_call *wrapped) {
    struct thread *thread = wrapped->thread;
    struct status_thread *published = thread->status.published;
    if (!published)
        return;
    stack_entry bound = call_site_of(thread, wrapped->call, wrapped->caller, UNWIND_ONCE);
    struct launch_row rows[MAX_AWAITED + 1];
    unsigned count =
        launches_awaited(&model, thread, wrapped->call, wrapped->arguments, rows, MAX_AWAITED + 1);
    block_begin(&published->block);
    published->stack = stack_of(entry_stack(bound));
    published->reused = !!(bound & BOUND_REUSED);
    published->since = clock_roughly();
    published->awaits_more = count > MAX_AWAITED;
    published->awaited_count = count -= count > MAX_AWAITED;
    for (unsigned i = 0; i < count; i++)
        published->awaited[i] = (struct status_launch){.stream = rows[i].stream,
                                                       .count = rows[i].count,
                                                       .call = text_of(thread, rows[i].event.call),
                                                       .kernel = text_of(thread, rows[i].kernel),
                                                       .stack = stack_of(rows[i].event.stack),
                                                       .reused = rows[i].event.reused,
                                                       .tid = rows[i].event.who.tid};
    RELAXED_STORE(published->call, text_of(thread, wrapped->call->name));
    block_end(&published->block);
}

void wait_after(struct wrapped_call *wrapped) {
    if (wrapped->thread->status.published)
        RELAXED_STORE(wrapped->thread->status.published->call, 0);
    if (!(wrapped->call->flags & CALL_WAITS) || wrapped->result != RESULT_SUCCESS)
        return;
    struct loans *loans = wrapped->thread->status.loans;
    pools_may_have_shrunk(loans && loans->returned);
    if (loans)
        loans->returned = false;
}
