#include "lib/common/results.h"

#include <stddef.h>

enum {
    STICKY = 1
};

static const struct result {
    const char *name;
    int number;
    bool sticky;
} results[] = {
#define RESULT(name, number, runtime_name, sticky) {"CUDA_ERROR_" #name, number, sticky},
#include "lib/common/results.def"
#undef RESULT
};

static const struct result *find(int number) {
    static const struct result unknown = {"an unknown error", 0, false};
    for (size_t i = 0; i < sizeof results / sizeof *results; i++)
        if (results[i].number == number)
            return &results[i];
    return &unknown;
}

const char *result_name(int result) {
    return find(result)->name;
}

bool result_is_sticky(int result) {
    return find(result)->sticky;
}
