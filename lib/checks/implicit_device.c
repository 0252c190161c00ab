/* Judged once, at the first kernel or copy on GPU 0. Programs that spread over several GPUs use
 * GPU 0 on purpose, and show it: some thread asks for it by number, or the main thread works there.
 * Whatever cannot be told from such a choice counts as one. */
#include "lib/checks/setup_checks.h"
#include "lib/findings/findings.h"
#include "lib/findings/runtime_frames.h"
#include "lib/model/contexts.h"
#include "lib/model/shadow_stack.h"

enum {
    GUARD_DEPTH = 12 /* each frame's name costs a search of a symbol table */
};

static int device_of(const struct model *model, const struct choice *choice) {
    const struct context *context = context_by_handle(model, choice->handle);
    return context ? context->device : UNKNOWN;
}

/* Before CUDA 12, cudaSetDevice only made a note, and a later call did the binding. */
static bool is_old_runtime(const struct stack *stack) {
    const struct module *module = stack->frames[0]->module;
    return module && (strstr(module->path, ".so.11") || strstr(module->path, ".so.10"));
}

static bool fell(struct model *model, const struct choice *choice) {
    const struct stack *stack = model_stack(model, &choice->event);
    char name[FUNCTION_NAME_SIZE];
    if (!stack || !choice->was_empty || choice->pushed || choice->one_of_many)
        return false;
    if (!made_by_nvidia(model, &choice->event))
        return choice->by_default;
    return runtime_frames_of(model, &choice->event).from_runtime && !is_old_runtime(stack) &&
           called_through_api(model, &choice->event, name) && origin_is_runtime_symbol(name) &&
           !strstr(name, "SetDevice") && !strstr(name, "InitDevice") &&
           !strstr(name, "SetValidDevices");
}

/* PyTorch switches to a tensor's GPU for one operation. It does not switch back to a GPU that has
 * no context, but its user has chosen nothing. */
static bool is_device_guard(struct model *model, const struct stack *stack) {
    static const char *const guards[] = {"ExchangeDevice", "MaybeSetDevice", "CUDAGuard"};
    char name[FUNCTION_NAME_SIZE];
    for (unsigned i = 0;
         stack && i < stack->count && i < GUARD_DEPTH && !stack->frames[i]->function; i++) {
        if (!frame_function(model, stack->frames[i], name))
            continue;
        for (size_t j = 0; j < sizeof guards / sizeof *guards; j++)
            if (strstr(name, guards[j]))
                return true;
    }
    return false;
}

/* The outermost function of the program's own. */
static bool thread_function(struct model *model, const struct event *event,
                            char name[FUNCTION_NAME_SIZE]) {
    const struct stack *stack = model_stack(model, event);
    for (unsigned i = stack ? stack->count : 0; i--;) {
        const struct frame *frame = stack->frames[i];
        if (frame->module && frame->module->origin == ORIGIN_USER)
            return frame_function(model, frame, name);
    }
    return false;
}

/* With one thread for each GPU, all run one function, and the first may leave its GPU unsaid. */
static bool has_other_job(struct model *model, const struct choice *chosen,
                          const struct event *fall) {
    char one[FUNCTION_NAME_SIZE], other[FUNCTION_NAME_SIZE];
    return chosen->on_main || (thread_function(model, &chosen->event, one) &&
                               thread_function(model, fall, other) && strcmp(one, other) != 0);
}

/* A push is a choice only while it lasts. */
static bool still_holds(struct model *model, const struct choice *choice) {
    FOR_EACH_THREAD (model, thread)
        if (thread->contexts.serial == choice->serial)
            return RELAXED_LOAD(thread_top(thread)->handle) == choice->handle;
    return false;
}

static bool is_of_other_gpu(const struct model *model, const struct choice *choice,
                            const struct thread *thread) {
    return device_of(model, choice) > 0 && choice->serial != thread->contexts.serial;
}

/* Another thread's choice of another GPU: the main thread's if it made one. NULL if there is none,
 * or if anything chose GPU 0. The questions that need no symbols come first. */
static const struct choice *find_other_choice(struct model *model, const struct thread *thread) {
    const struct device_choices *choices = model->contexts.choices;
    const struct choice *first = choices->items, *end = first + choices->count, *found = NULL;
    while (first < end && !is_of_other_gpu(model, first, thread))
        first++;
    for (const struct choice *each = choices->items; first < end && each < end; each++)
        if (device_of(model, each) == 0 && !fell(model, each))
            return NULL;
    for (const struct choice *each = first; each < end; each++)
        if (is_of_other_gpu(model, each, thread) &&
            (!found || (each->on_main && !found->on_main)) &&
            (!each->pushed || still_holds(model, each)) &&
            !is_device_guard(model, model_stack(model, &each->event)))
            found = each;
    return found;
}

void check_implicit_device(struct model *model, struct thread *thread, struct context *primary,
                           const struct event *work) {
    const struct device_choices *choices = model->contexts.choices;
    const struct stack_slot *top = thread_top(thread);
    if (!choices || choices->overflowed || thread->contexts.is_main ||
        context_of_slot(model, top) != primary)
        return;
    const struct choice *chosen = find_other_choice(model, thread);
    struct event fall = thread_event(thread, RELAXED_LOAD(top->bound));
    struct finding finding;
    if (!chosen || !fall.stack ||
        !finding_open(&finding, model, CHECK_IMPLICIT_DEVICE,
                      has_other_job(model, chosen, &fall) ? SEVERITY_WARNING : SEVERITY_NOTE,
                      fall.stack))
        return;
    fall.label = RELAXED_LOAD(top->label);
    finding_add_event(&finding, "given GPU 0", &fall, primary);
    finding_add_event(&finding, "first used", work, primary);
    finding_add_event(&finding, "chosen", &chosen->event, context_by_handle(model, chosen->handle));
    char one[THREAD_LABEL_SIZE], other[THREAD_LABEL_SIZE];
    finding_close(&finding,
                  "a new thread does not inherit the device: call cudaSetDevice "
                  "(torch.cuda.set_device) on it first",
                  "thread %s chose no GPU and works on GPU 0, while thread %s chose GPU %d",
                  thread_label(&work->who, one), thread_label(&chosen->event.who, other),
                  device_of(model, chosen));
}
