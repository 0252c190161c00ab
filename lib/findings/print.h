/* A finding as the shim prints it: function names from symbol tables, but no source lines. */
#pragma once

#include "lib/findings/finding.h"

enum {
    FUNCTION_NAME_SIZE = 256,
    THREAD_LABEL_SIZE = 64
};

void finding_print(const struct finding *finding);

/* The frame's function, with a C++ or Rust name cut down to its path; false if it has none. */
bool frame_function(const struct model *model, const struct frame *frame,
                    char name[FUNCTION_NAME_SIZE]);

/* `"decoder" (tid 4113)`, written to `label` and returned. */
const char *thread_label(const struct thread_info *who, char label[THREAD_LABEL_SIZE]);
