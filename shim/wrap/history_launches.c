/* Puts launches and asynchronous copies into the history. */
#include "lib/model/shadow_stack.h"
#include "lib/model/status.h"
#include "shim/driver/core_dump.h"
#include "shim/host/settings.h"
#include "shim/session/log_file.h"
#include "shim/session/session.h"
#include "shim/unwind/python.h"
#include "shim/wrap/call_site.h"
#include "shim/wrap/exact.h"
#include "shim/wrap/graph.h"
#include "shim/wrap/history.h"
#include "shim/wrap/launch_arguments.h"

#define COLD static __attribute__((noinline))

/* A number lets `ctxsan status` show a stack, but a test suite has more stacks than there are
 * numbers. The rest get one if they are ever suspected. */
enum {
    STACKS_NUMBERED_AT_ONCE = 16000
};

/* What all the launches of one record have in common. */
struct origin_of_launch {
    enum entry entry;
    struct known_stack *known;
    struct stream_progress *stream;
    uint32_t backward;
    bool reused;
};

void history_after_init(void) {
    static char path[PATH_MAX];
    if (settings.faults != FAULTS_EXACT)
        return;
    lock();
    bool named = *path || log_file_sibling(".core", path, sizeof path);
    unlock();
    core_dump_ask(named ? path : NULL);
}

static void keep_arguments(struct launch_record *record, const struct launch *launch) {
    static char bytes[MAX_ARGUMENT_BYTES];
    size_t size = launch_pack_arguments(launch, record->layout, bytes);
    if (size && (record->arguments = memory_get(size))) {
        memcpy(record->arguments, bytes, size);
        record->argument_size = size;
    }
}

/* A key of 0 makes a record for this launch alone. */
COLD struct launch_record *add_record(struct launches *launches, struct thread *thread,
                                      uint64_t key, const struct origin_of_launch *origin,
                                      const struct launch *launch) {
    struct guard guard;
    const char *kernel = NULL;
    const struct parameter_layout *layout = NULL;
    if (!guard_begin(&guard))
        return NULL;
    if (launch->is_kernel)
        launch_describe_kernel(launches, launch->function, &kernel, key ? NULL : &layout);
    lock();
    struct launch_record *record = launch_add(launches, thread, key, origin->stream);
    struct known_stack *known = origin->known;
    if (record) {
        if (known && model.stacks->count < STACKS_NUMBERED_AT_ONCE)
            known_stack_entry(model.stacks, known, false);
        status_add_stacks(&model);
        RELAXED_STORE(record->kernel, kernel);
        RELAXED_STORE(record->call, entries[origin->entry].name);
        RELAXED_STORE(record->stack, known ? entry_stack(known_stack_number(known)) : 0);
        record->known = known;
        record->known_serial = known ? known->serial : 0;
        record->backward = origin->backward;
        record->reused = origin->reused;
        record->is_kernel = launch->is_kernel;
        record->exec = launch->is_graph ? launch->function : 0;
        record->layout = layout;
        if (!key && launch->is_kernel)
            keep_arguments(record, launch);
    }
    guard_end_locked(&guard);
    return record;
}

static inline __attribute__((always_inline)) void
begin(struct history_ticket *ticket, struct launches *launches, struct thread *thread,
      enum entry entry, const struct launch *launch, uintptr_t stream, struct caller caller) {
    if (!LIKELY(!RELAXED_LOAD(launches->progress.open_captures)) && stream != STREAM_LEGACY &&
        graph_capture_launch(thread, entry, launch, stream, caller))
        return;
    struct origin_of_launch origin = {.entry = entry};
    origin.stream =
        progress_find(&launches->progress,
                      progress_key(thread, stream, RELAXED_LOAD(thread_top(thread)->handle)));
    if (!LIKELY(origin.stream) && !(origin.stream = history_stream(launches, thread, stream)))
        return;
    origin.known = unwind_cached(thread, caller, launch->function);
    if (!LIKELY(origin.known && !origin.known->partial))
        origin.known =
            call_site_stack(thread, caller, launch->function, UNWIND_ONCE, &origin.reused);
    if (origin.known && !origin.known->has_python)
        origin.backward = RELAXED_LOAD(launches->backward);

    uint64_t key = hash_mix(launch_salt(launches, thread), origin.known ? origin.known->serial : 0);
    key = hash_mix(key + origin.reused, launch->function + ((uint64_t)origin.backward << 48));
    key = hash_mix(key, RELAXED_LOAD(origin.stream->serial)) | 1;
    uint16_t no_hint = 0, *hint = origin.known ? &origin.known->launch : &no_hint;
    struct launch_record *record =
        thread->launches ? launch_find(thread->launches, key, hint) : NULL;
    if (!LIKELY(record) &&
        !(record = add_record(launches, thread, settings.faults == FAULTS_EXACT ? 0 : key, &origin,
                              launch)))
        return;
    if (!LIKELY(!RELAXED_LOAD(model.dead_allocations)) && launch->is_kernel)
        launch_look_for_dead_pointer(launches, record, launch);
    ticket->stamp = launch_begin(launches, thread, record, launch);
    ticket->record = record;
}

/* They count as accepted from the start, as one ticket cannot hold them all. */
COLD void begin_on_several_devices(struct launches *launches, struct thread *thread,
                                   enum entry entry, const uintptr_t *arguments,
                                   struct caller caller) {
    const CUDA_LAUNCH_PARAMS *list = (const CUDA_LAUNCH_PARAMS *)arguments[0];
    for (unsigned i = 0; list && i < (unsigned)arguments[1] && i < MAX_DEVICES; i++) {
        struct launch launch = {.function = (uintptr_t)list[i].function,
                                .parameters = list[i].kernelParams,
                                .is_kernel = true};
        struct history_ticket ticket = {0};
        LAUNCH_SET_DIMENSIONS(&launch, &list[i]);
        begin(&ticket, launches, thread, entry, &launch,
              stream_meant((uintptr_t)list[i].hStream, 0), caller);
        if (ticket.record)
            launch_accepted(launches, ticket.record);
    }
}

void history_before_launch(struct history_ticket *ticket, struct thread *thread, enum entry entry,
                           const uintptr_t *arguments, uintptr_t stream, struct caller caller) {
    struct launches *launches = model.launches;
    ticket->record = NULL;
    if (!LIKELY(launches) && (settings.faults == FAULTS_OFF || !(launches = history_start())))
        return;
    if (entry == ENTRY_cuLaunchCooperativeKernelMultiDevice) {
        begin_on_several_devices(launches, thread, entry, arguments, caller);
        return;
    }
    struct launch launch;
    launch_of_call(&launch, entry, arguments);
    begin(ticket, launches, thread, entry, &launch, stream, caller);
    if (ticket->record)
        status_enter_launch(&thread->status, RELAXED_LOAD(ticket->record->stack));
}

/* Under CUDA_LAUNCH_BLOCKING a launch is its own wait, and fails if its kernel does. */
COLD void finish_slowly(const struct history_ticket *ticket, struct launches *launches,
                        struct thread *thread, int result) {
    struct launch_record *record = ticket->record;
    bool waited = launches->blocking && record->is_kernel;
    if (result != RESULT_SUCCESS && !(waited && result_is_sticky(result))) {
        launch_refused(record, ticket->stamp);
        return;
    }
    launch_accepted(launches, record);
    if (result != RESULT_SUCCESS)
        return;
    if (waited)
        progress_prove(&launches->progress,
                       &(struct wait){RELAXED_LOAD(record->stream),
                                      progress_tick(&launches->progress), WAIT_STREAM});
    else
        exact_mark_launch(launches, thread, record);
}

void history_after_launch(const struct history_ticket *ticket, struct thread *thread, int result) {
    struct launches *launches = RELAXED_LOAD(model.launches);
    status_leave_launch(&thread->status);
    if (LIKELY(result == RESULT_SUCCESS && RELAXED_LOAD(ticket->record->key) &&
               !(launches->blocking && ticket->record->is_kernel)))
        launch_accepted(launches, ticket->record);
    else
        finish_slowly(ticket, launches, thread, result);
}

static bool is_named_backward(const char *function) {
    return function && (!strcmp(function, "grad") || strstr(function, "backward"));
}

static bool starts_backward(const struct known_stack *known) {
    for (unsigned i = 0; i < known->count; i++)
        if (known->frames[i]->function && known->frames[i]->module)
            return is_named_backward(known->frames[i]->function) &&
                   strstr(known->frames[i]->module->path, "/torch/autograd/");
    return false;
}

/* PyTorch asks which primaries are active at the start of each backward pass, on the thread that
 * called backward(). Its kernels come from another thread. It asks at most other operations too,
 * so once its return address is known, a function's name is tried before the whole stack. */
void history_note_backward(struct thread *thread, struct caller caller) {
    static _Atomic uintptr_t torch_asks_from;
    struct launches *launches = model.launches;
    struct guard guard;
    char name[32];
    bool reused;
    if (!launches || (caller.address == RELAXED_LOAD(torch_asks_from)
                          ? !is_named_backward(python_innermost_function(name, sizeof name))
                          : !python_is_present()))
        return;
    struct known_stack *known = call_site_stack(thread, caller, 0, UNWIND_ONCE, &reused);
    if (!known || !known->has_python)
        return;
    const struct module *asker = known->frames[0]->module;
    if (python_is_permanent() && asker && strstr(asker->path, "libtorch"))
        RELAXED_STORE(torch_asks_from, caller.address);
    if (!starts_backward(known) || launch_thread_is_autograd(&thread->who) ||
        !guard_begin_locked(&guard))
        return;
    uint64_t serial = thread->contexts.serial + 1;
    launches->backward_thread =
        !launches->backward_thread || launches->backward_thread == serial ? serial : UINT64_MAX;
    RELAXED_STORE(launches->backward, entry_stack(known_stack_entry(model.stacks, known, true)));
    guard_end_locked(&guard);
}
