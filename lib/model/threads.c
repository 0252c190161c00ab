#include "lib/model/threads.h"

#include "lib/model/binders.h"
#include "lib/model/primary_refs.h"
#include "lib/model/shadow_stack.h"
#include "lib/model/trace.h"

#include <unistd.h>

static struct thread *add_record(struct model *model) {
    struct thread *thread = memory_get(sizeof *thread);
    if (!thread || !binders_add_record(model, thread)) {
        memory_put(thread, sizeof *thread);
        return NULL;
    }
    atomic_store(&thread->next, atomic_load(&model->threads));
    atomic_store(&model->threads, thread);
    return model->free_threads = thread;
}

struct thread *thread_begin(struct model *model, const struct thread_info *who) {
    struct thread *thread = model->free_threads ? model->free_threads : add_record(model);
    if (!thread || !site_cache_init(&thread->sites)) {
        model_out_of_memory(model);
        return NULL;
    }
    model->free_threads = thread->next_free;
    thread->who = *who;
    thread->live = true;
    thread->hidden = thread->first_without_context = 0;
    thread->contexts.serial = ++model->contexts.last_serial;
    thread->contexts.is_main = who->tid == getpid();
    thread->contexts.found_none = thread->contexts.retained_default = false;
    thread->streams = (struct thread_streams){0};
    thread->slots[1].popped = thread->earlier.slot.popped = thread->orphan = 0;
    slot_bind(&thread->slots[1], 0, 0);
    trace_begin(model, thread);
    return thread;
}

void thread_retire(struct model *model, struct thread *thread) {
    primary_refs_end_thread(model, thread);
    trace_end(model, thread);
    atomic_store(&thread->depth, 0);
    word_map_free(&thread->streams.layouts);
    site_cache_free(&thread->sites);
    thread->live = false;
    thread->next_free = model->free_threads;
    model->free_threads = thread;
}

bool thread_is_live(struct model *model, struct thread *thread) {
    struct thread_info now = thread->who;
    if (thread->live && !model->host.look_at_thread(&now))
        thread_retire(model, thread);
    if (thread->live)
        memcpy(thread->who.name, now.name, sizeof now.name);
    return thread->live;
}
