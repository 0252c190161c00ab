#include "lib/common/markers.h"

#include "lib/common/text.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* FNV-1a. File names hold it, so it must not change. */
uint64_t run_hash(const char *run) {
    uint64_t hash = UINT64_C(0xcbf29ce484222325);
    for (; *run; run++)
        hash = (hash ^ (unsigned char)*run) * UINT64_C(0x100000001b3);
    return hash;
}

static void replace(char *text, const char *unwanted, char wanted) {
    while ((text = strpbrk(text, unwanted)))
        *text = wanted;
}

bool marker_path(const struct marker *marker, const char *folder, const char *suffix, char *path,
                 size_t size) {
    struct marker plain = *marker;
    replace(plain.host, "/@", '_');
    replace(plain.reason, "/@", '-');
    replace(plain.reason, " ", '_');
    struct text text = text_in(path, size);
    text_format(&text, "%s/ctxsan-%s-%d@%" PRId64 "@%016" PRIx64 "@%s%s", folder, plain.host,
                plain.pid, plain.start, plain.run, plain.reason, suffix);
    return !text.full;
}

bool marker_parse(struct marker *marker, const char *name, const char *suffix) {
    const char *host = name + strlen("ctxsan-"), *at = strchr(name, '@'), *dot = strrchr(name, '.');
    if (strncmp(name, "ctxsan-", strlen("ctxsan-")) != 0 || !at || !dot || strcmp(dot, suffix) != 0)
        return false;
    const char *dash = memrchr(host, '-', (size_t)(at - host));
    char *rest;
    marker->start = strtoll(at + 1, &rest, 10);
    if (!dash || marker->start < 0 || *rest != '@')
        return false;
    marker->run = strtoull(rest + 1, &rest, 16);
    if (*rest != '@' || rest > dot)
        return false;
    marker->pid = (int)strtol(dash + 1, NULL, 10);
    snprintf(marker->host, sizeof marker->host, "%.*s", (int)(dash - host), host);
    snprintf(marker->reason, sizeof marker->reason, "%.*s", (int)(dot - rest - 1), rest + 1);
    replace(marker->reason, "_", ' ');
    return true;
}

bool marker_make(const char *path) {
    return !mknod(path, S_IFREG | 0666, 0) || errno == EEXIST;
}
