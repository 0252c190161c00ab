/* What a thread keeps for `ctxsan status`. */
#pragma once

struct thread_status {
    struct status_thread *published;
};
