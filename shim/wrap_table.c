/* One wrapper for each row of the table: tell the model, call the driver, tell the model. */
#include "shim/signatures.h"
#include "shim/wrap.h"

#define CUSTOM(...)
#define ENTRY(symbol, name, since, flags, signature, ...)                                 \
    WRAPPER(symbol, (PARAMETERS_##signature)) {                                           \
        const uintptr_t words[] = {WORDS_##signature};                                    \
        bool explained = wrap_before(ENTRY_##symbol, words, CALLER);                      \
        int result = DRIVER_AS(ENTRY_##symbol, PARAMETERS_##signature)(PASS_##signature); \
        if (result != RESULT_SUCCESS || (flags)&CALL_MAKES)                               \
            wrap_after(ENTRY_##symbol, words, CALLER, result, explained);                 \
        return result;                                                                    \
    }
#include "shim/entry_points.def"
