#include "lib/findings/print.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    FRAMES_SHOWN = 8,
    NAME_COLUMN = 28
};

/* `_ZN3app6Client5closeEv` becomes `app::Client::close`. The viewer does the whole job. */
static void simplify(char name[FUNCTION_NAME_SIZE]) {
    if (strncmp(name, "_Z", 2) != 0)
        return;
    char buffer[FUNCTION_NAME_SIZE];
    struct text text = text_in(buffer, sizeof buffer);
    char *rest = name + 2, *last = NULL;
    bool nested = *rest == 'N';
    int last_length = 0;
    for (rest += strspn(rest, "NKL"); *rest >= '1' && *rest <= '9'; rest += strspn(rest, "L")) {
        unsigned long length = strtoul(rest, &rest, 10);
        bool rust_hash = length == 17 && *rest == 'h' && last;
        if (length > strlen(rest) || rust_hash || (last && !nested))
            break;
        text_format(&text, "%s%.*s", last ? "::" : "", (int)length, rest);
        last = rest;
        last_length = (int)length;
        rest += length;
    }
    if (last && nested && (*rest == 'C' || *rest == 'D'))
        text_format(&text, "::%s%.*s", *rest == 'D' ? "~" : "", last_length, last);
    if (last)
        memcpy(name, buffer, sizeof buffer);
}

bool frame_function(const struct model *model, const struct frame *frame,
                    char name[FUNCTION_NAME_SIZE]) {
    if (frame->function) {
        snprintf(name, FUNCTION_NAME_SIZE, "%s", frame->function);
        return true;
    }
    if (!frame->module || !model->host.function_name(frame, name, FUNCTION_NAME_SIZE))
        return false;
    simplify(name);
    return true;
}

const char *thread_label(const struct thread_info *who, char label[THREAD_LABEL_SIZE]) {
    snprintf(label, THREAD_LABEL_SIZE, "\"%s\" (tid %d)", who->name, who->tid);
    return label;
}

static void add_context(struct text *text, struct model *model, const struct context *context) {
    const struct device *device = model_device(model, context->device);
    const struct identity *identity = &context->identity;
    text_format(text, "  context #%" PRIu32 ": %s", context->id,
                context->adopted ? "origin not seen" : context_kind_names[context->kind]);
    if (device) {
        text_format(text, ", GPU %d (", context->device);
        text_add_printable(text, device->name);
        text_add(text, ")");
    }
    if (identity->cupti_context != UNKNOWN) {
        text_format(text, ", CUPTI context %" PRId64 ", device %" PRId64 " (from ",
                    identity->cupti_context, identity->cupti_device);
        text_add_printable(text, model->cupti_name ? model->cupti_name : "CUPTI");
        text_add(text, ")");
    } else if (identity->driver_id != UNKNOWN) {
        text_format(text, ", driver ID %" PRId64, identity->driver_id);
    }
    text_add(text, "\n");
}

static void add_frame(struct text *text, const struct frame *frame, const char *name) {
    size_t start = text->length;
    text_add(text, "      ");
    text_add_printable(text, name);
    int width = (int)(text->length - start);
    text_format(text, "%*s", width < NAME_COLUMN ? NAME_COLUMN - width : 1, "");
    if (frame->module)
        text_add_printable(text, path_base(frame->module->path));
    if (frame->function)
        text_format(text, ":%d\n", frame->line);
    else
        text_format(text, "+0x%" PRIx64 "\n", frame->offset);
}

/* Shows the user's frames; of a run of anyone else's, only the outermost, which was called. */
static void add_stack(struct text *text, const struct model *model, const struct stack *stack) {
    unsigned shown = 0;
    for (unsigned i = 0; i < stack->count && shown < FRAMES_SHOWN; i++) {
        const struct frame *frame = stack->frames[i];
        const struct module *module = frame->module;
        const struct module *outer = i + 1 < stack->count ? stack->frames[i + 1]->module : NULL;
        enum origin origin = module ? module->origin : ORIGIN_USER;
        if (stack->count > 1 && origin != ORIGIN_USER &&
            (origin > ORIGIN_RUNTIME || (outer && outer->library == module->library)))
            continue;
        char name[FUNCTION_NAME_SIZE];
        bool named = frame_function(model, frame, name);
        if (named && (!strcmp(name, "_start") ||
                      (origin_is_runtime_symbol(name) && strncmp(name, "cuda", 4) != 0)))
            continue;
        add_frame(text, frame, named ? name : "??");
        shown++;
    }
}

void finding_print(const struct finding *finding) {
    struct model *model = finding->model;
    struct text text = text_in(model->log.buffer, LOG_LINE_SIZE);
    text_format(&text, "%s[%s]: ", severity_names[finding->severity], checks[finding->check].name);
    text_add_printable(&text, finding->message);
    text_add(&text, "\n");
    for (unsigned i = 0; i < finding->context_count; i++)
        add_context(&text, model, finding->contexts[i]);
    text_add(&text, "\n");
    for (unsigned i = 0; i < finding->event_count; i++) {
        const struct finding_event *added = &finding->events[i];
        const struct stack *stack = model_stack(model, &added->event);
        char label[THREAD_LABEL_SIZE];
        text_format(&text, "  %s by %s on thread ", added->role, added->event.call);
        text_add_printable(&text, thread_label(&added->event.who, label));
        if (added->context && finding->context_count > 1)
            text_format(&text, ", context #%" PRIu32, added->context);
        text_add(&text, added->event.reused ? " [stack of an earlier call from here]\n" : "\n");
        if (stack)
            add_stack(&text, model, stack);
    }
    text_add(&text, "\n  help: ");
    text_add_printable(&text, finding->help);
    text_add(&text, "\n\n");
    model->log.sink.say(text.data);
}
