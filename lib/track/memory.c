#include "lib/track/memory.h"

#include "lib/checks/memory_checks.h"
#include "lib/model/holdings_summary.h"
#include "lib/model/loans.h"

bool track_memory_failure(struct model *model, struct thread *thread,
                          const struct failure *failure) {
    /* Whoever holds memory is not to blame for a lack of addresses. */
    if (failure->result != RESULT_OUT_OF_MEMORY ||
        !strcmp(failure->call->name, "cuMemAddressReserve"))
        return false;
    loans_settle(model, failure->event.time);
    report_out_of_memory(model, thread, failure);
    return true;
}

void track_memory_exit(struct model *model) {
    loans_settle(model, model->host.now());
    holdings_log(model);
}
