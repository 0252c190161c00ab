/* A correct program that first does what its arguments say, in their order: mostly, to make
 * logging hard. */
#include "tools/sim/driver_api.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

static CUcontext cycle_context(void) {
    CUcontext context;
    cuInit(0);
    cuCtxCreate_v2(&context, 0, 0);
    cuCtxDestroy_v2(context);
    return context;
}

static void limit(int resource, rlim_t value) {
    setrlimit(resource, &(struct rlimit){value, value});
}

/* As setproctitle does. */
static void rewrite_arguments(char **arguments) {
    char *title = *arguments;
    for (char **word = arguments + 1; *word; word++)
        memset(*word, 0, strlen(*word));
    strncpy(title, "junk", strlen(title));
}

int main(int count, char **arguments) {
    for (char **word = arguments + 1; count > 1 && *word; word++) {
        if (!strcmp(*word, "init"))
            cuInit(0);
        else if (!strcmp(*word, "descriptors"))
            limit(RLIMIT_NOFILE, 3);
        else if (!strcmp(*word, "size") && word[1])
            limit(RLIMIT_FSIZE, strtoul(*++word, NULL, 10));
        else if (!strcmp(*word, "nobody") && setuid(65534))
            return 99;
        else if (!strcmp(*word, "fault"))
            cuCtxDestroy_v2(cycle_context());
        else if (!strcmp(*word, "kill"))
            raise(SIGKILL);
        else if (!strcmp(*word, "retitle"))
            rewrite_arguments(arguments);
    }
    cycle_context();
    return 0;
}
