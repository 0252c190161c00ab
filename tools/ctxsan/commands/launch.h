/* Running a program as if nothing stood between it and its caller. */
#pragma once

#include <sys/types.h>

struct outcome {
    pid_t pid;
    int wait_status;
    int error; /* not 0: it never started */
};

/* Waits for its end, passing on the signals that other processes send us. Those stay
 * blocked afterwards. */
struct outcome launch(char *const *arguments);
