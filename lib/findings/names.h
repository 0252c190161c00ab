/* Names of functions and kernels, as far as the shim can work them out. */
#pragma once

#include "lib/model/model.h"

enum {
    FUNCTION_NAME_SIZE = 256,
    THREAD_LABEL_SIZE = 64
};

/* The frame's function, with a C++ or Rust name cut down to its path; false if it has none. It
 * reads symbol tables, so it is not for a healthy program's calls. */
bool frame_function(const struct model *model, const struct frame *frame,
                    char name[FUNCTION_NAME_SIZE]);

/* The call that the user wrote, such as cudaMemset, if the driver saw another. */
bool user_call_of(const struct model *model, const struct event *event,
                  char name[FUNCTION_NAME_SIZE]);

/* Enough of a kernel's mangled name to know it by. */
const char *kernel_short_name(const char *mangled, char name[FUNCTION_NAME_SIZE]);

/* `"decoder" (tid 4113)`, written to `label` and returned. */
const char *thread_label(const struct thread_info *who, char label[THREAD_LABEL_SIZE]);
