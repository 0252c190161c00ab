#include "lib/findings/names.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    MOST_FRAMES_READ = 24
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
        /* Anonymous and nvcc's own namespaces tell nothing. */
        if (!strncmp(rest, "_GLOBAL__N", strlen("_GLOBAL__N")) ||
            !strncmp(rest, "_INTERNAL_", strlen("_INTERNAL_"))) {
            rest += length;
            continue;
        }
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

const char *kernel_short_name(const char *mangled, char name[FUNCTION_NAME_SIZE]) {
    snprintf(name, FUNCTION_NAME_SIZE, "%s", mangled);
    simplify(name);
    return name;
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

static bool is_public_name(const char *name) {
    static const char *const prefixes[] = {"cuda",   "cublas",   "cudnn",    "cufft",
                                           "curand", "cusolver", "cusparse", "cutensor",
                                           "nccl",   "npp",      "nvjpeg"};
    for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes; i++)
        if (!strncmp(name, prefixes[i], strlen(prefixes[i])))
            return name[strlen(prefixes[i])] >= 'A' && name[strlen(prefixes[i])] <= 'Z';
    return false;
}

bool user_call_of(const struct model *model, const struct event *event,
                  char name[FUNCTION_NAME_SIZE]) {
    const struct stack *stack = model_stack(model, event);
    bool found = false;
    for (unsigned i = 0; stack && i < stack->count && i < MOST_FRAMES_READ; i++) {
        const struct frame *frame = stack->frames[i];
        enum origin origin = frame->module ? frame->module->origin : ORIGIN_USER;
        bool nvidias = origin == ORIGIN_RUNTIME || origin == ORIGIN_NVIDIA;
        char function[FUNCTION_NAME_SIZE];
        bool named = !frame->function && frame_function(model, frame, function);
        if (!nvidias && origin != ORIGIN_SYSTEM && !(named && origin_is_runtime_symbol(function)))
            break;
        if (named && is_public_name(function)) {
            memcpy(name, function, FUNCTION_NAME_SIZE);
            found = true;
        }
    }
    if (found && strchr(name, '_'))
        *strchr(name, '_') = '\0'; /* _v2, _ptsz */
    return found;
}
