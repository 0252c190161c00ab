#include "lib/common/environment.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

char **environment_entry(const char *name) {
    size_t length = strlen(name);
    for (char **entry = environ; entry && *entry; entry++)
        if (!strncmp(*entry, name, length) && (*entry)[length] == '=')
            return entry;
    return NULL;
}

const char *environment_value(const char *name) {
    char **entry = environment_entry(name);
    const char *value = entry ? *entry + strlen(name) + 1 : "";
    return *value ? value : NULL;
}

int environment_number(const char *name) {
    const char *value = environment_value(name);
    char *end;
    long long number = value ? strtoll(value, &end, 10) : -1;
    return value && !*end && number >= 0 && number < 1 << 30 ? (int)number : -1;
}
