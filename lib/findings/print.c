#include "lib/findings/print.h"

#include "lib/log/labels.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

enum {
    FRAMES_SHOWN = 8,
    NAME_COLUMN = 28,
    SUSPECTS_SHOWN = 6
};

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

static bool is_plumbing(const char *name) {
    return !strcmp(name, "_start") || origin_is_runtime_symbol(name) ||
           !strncmp(name, "__device_stub", strlen("__device_stub")) ||
           !strncmp(name, "__pyx_", strlen("__pyx_"));
}

static bool has_users_python(const struct stack *stack) {
    for (unsigned i = 0; i < stack->count; i++)
        if (stack->frames[i]->function && stack->frames[i]->module->origin == ORIGIN_USER)
            return true;
    return false;
}

/* Shows the user's frames; of a run of anyone else's, only the outermost, which was called. Nothing
 * that called the user's Python code is shown, such as pytest. */
static void add_stack(struct text *text, const struct model *model, const struct stack *stack,
                      unsigned most) {
    bool python = has_users_python(stack), in_users_code = false;
    for (unsigned i = 0, shown = 0; i < stack->count && shown < most; i++) {
        const struct frame *frame = stack->frames[i];
        const struct module *module = frame->module;
        const struct module *outer = i + 1 < stack->count ? stack->frames[i + 1]->module : NULL;
        enum origin origin = module ? module->origin : ORIGIN_USER;
        if (stack->count > 1 && origin != ORIGIN_USER &&
            (origin > ORIGIN_NVIDIA || (outer && outer->library == module->library) ||
             (python && (in_users_code || most < FRAMES_SHOWN))))
            continue;
        char name[FUNCTION_NAME_SIZE];
        bool named = frame_function(model, frame, name);
        if (named ? is_plumbing(name) : origin != ORIGIN_USER && stack->count > 1)
            continue;
        add_frame(text, frame, named ? name : "");
        in_users_code |= origin == ORIGIN_USER && frame->function;
        shown++;
    }
}

/* The first call that the message names gets the user's name for it in front. */
static void add_message(struct text *text, const struct finding *finding) {
    const char *message = finding->message;
    char name[FUNCTION_NAME_SIZE];
    for (unsigned i = 0; i < finding->event_count; i++) {
        const struct event *event = &finding->events[i].event;
        const char *call = strstr(message, event->call);
        const char *rest = call ? call + strlen(event->call) : NULL;
        if (!rest || isalnum((unsigned char)*rest))
            continue;
        if (!user_call_of(finding->model, event, name))
            break;
        char renamed[sizeof finding->message + FUNCTION_NAME_SIZE + 8];
        snprintf(renamed, sizeof renamed, "%.*s%s (%s)%s", (int)(call - message), message, name,
                 event->call, rest);
        text_add_printable(text, renamed);
        return;
    }
    text_add_printable(text, message);
}

static void add_line(struct text *text, const char *start, const char *line) {
    if (!line)
        return;
    text_add(text, start);
    text_add_printable(text, line);
    text_add(text, "\n");
}

static bool is_suspect(const struct finding_event *added) {
    return !strcmp(added->role, "suspect");
}

static void add_event(struct text *text, const struct finding *finding,
                      const struct finding_event *added) {
    const struct event *event = &added->event;
    const struct stack *stack = model_stack(finding->model, event);
    char label[THREAD_LABEL_SIZE], name[FUNCTION_NAME_SIZE];
    text_format(text, "  %s", added->role);
    if (added->kernel) {
        text_add(text, ": ");
        text_add_printable(text, kernel_short_name(added->kernel, name));
        text_add(text, ", launched");
    }
    text_add(text, " by ");
    if (user_call_of(finding->model, event, name)) {
        text_add_printable(text, name);
        text_format(text, " (%s)", event->call);
    } else {
        text_add(text, event->call);
    }
    text_add(text, " on thread ");
    text_add_printable(text, thread_label(&event->who, label));
    if (added->context && finding->context_count > 1)
        text_format(text, ", context #%" PRIu32, added->context);
    text_add(text, event->reused ? " [stack of an earlier call from here]\n" : "\n");
    add_line(text, "    during ", label_text(event->label));
    add_line(text, "    ", added->detail);
    if (stack)
        add_stack(text, finding->model, stack, is_suspect(added) ? 3 : FRAMES_SHOWN);
}

static void add_story(struct text *text, const struct finding *finding) {
    for (unsigned i = 0; i < finding->context_count; i++)
        add_context(text, finding->model, finding->contexts[i]);
    text_add(text, "\n");
    unsigned suspects = 0;
    for (unsigned i = 0; i < finding->event_count; i++)
        if (!is_suspect(&finding->events[i]) || ++suspects <= SUSPECTS_SHOWN)
            add_event(text, finding, &finding->events[i]);
    text_add(text, "\n");
    if (suspects > SUSPECTS_SHOWN)
        text_format(text, "  note: the report has %u more suspects\n", suspects - SUSPECTS_SHOWN);
    for (unsigned i = 0; i < finding->remark_count; i++)
        add_line(text, "  note: ", finding->remarks[i]);
    add_line(text, "  the driver says: ", finding->failure ? finding->failure->driver_log : NULL);
    add_line(text, "  help: ", finding->help);
    text_add(text, "\n");
}

void finding_print(const struct finding *finding) {
    struct model *model = finding->model;
    struct text text = text_in(model->log.buffer, LOG_LINE_SIZE);
    text_format(&text, "%s%s[%s]: ", model->options->brief ? "ctxsan: " : "",
                severity_names[finding->severity], checks[finding->check].name);
    add_message(&text, finding);
    text_add(&text, "\n");
    if (!model->options->brief)
        add_story(&text, finding);
    model->log.sink.say(text.data);
}
