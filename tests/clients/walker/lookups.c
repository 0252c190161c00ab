/* Holds symbol_find against dlsym. Arguments: a library, then names. Prints a verdict for each. */
#include "shim/host/loaded_symbols.h"

#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char **argv) {
    if (argc < 2)
        return 2;
    uint64_t epoch = symbol_epoch();
    void *library = dlopen(argv[1], RTLD_NOW | RTLD_LOCAL);
    if (!library || symbol_epoch() == epoch)
        return 1;

    for (int i = 2; i < argc; i++) {
        void *wanted = dlsym(library, argv[i]);
        (void)dlsym(library, "a name that leaves an error pending");
        void *found = symbol_find(argv[i]);
        if (!dlerror())
            puts("dlerror-lost");
        else if (found != wanted)
            puts("differs");
        else
            puts(!found ? "absent" : symbol_is_permanent(found) ? "permanent" : "unloadable");
    }
    return 0;
}
