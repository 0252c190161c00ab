#include "tools/ctxsan/util/files.h"

#include "tools/ctxsan/util/pool.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

int open_regular(const char *path, struct stat *status) {
    if (stat(path, status) || !S_ISREG(status->st_mode))
        return -1;
    return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

bool is_same_file(const char *path, const char *other) {
    struct stat a, b;
    return path && other && !stat(path, &a) && !stat(other, &b) && S_ISREG(a.st_mode) &&
           a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

char *read_all(int fd, size_t limit, size_t *size) {
    if (fd < 0)
        return NULL;
    size_t capacity = 4096;
    char *text = pool_resize(NULL, capacity + 1);
    ssize_t got;
    *size = 0;
    while ((got = read(fd, text + *size, capacity - *size)) > 0 && (*size += (size_t)got) <= limit)
        if (*size == capacity)
            text = pool_resize(text, (capacity *= 2) + 1);
    int error = got < 0 ? errno : EFBIG;
    close(fd);
    if (got) {
        pool_free(text);
        errno = error;
        return NULL;
    }
    text[*size] = '\0';
    return text;
}

const char *why_packed(const char *bytes, size_t size) {
#define SIGNATURE(offset, bytes, why) \
    { offset, sizeof(bytes) - 1, bytes, why }
    static const struct {
        size_t offset, length;
        const char *bytes, *why;
    } signatures[] = {
        SIGNATURE(0, "\x1f\x8b", "it is compressed with gzip; unpack it with gunzip"),
        SIGNATURE(0, "\x28\xb5\x2f\xfd", "it is compressed with zstd; unpack it with unzstd"),
        SIGNATURE(0, "\3757zXZ", "it is compressed with xz; unpack it with unxz"),
        SIGNATURE(0, "BZh", "it is compressed with bzip2; unpack it with bunzip2"),
        SIGNATURE(0, "\x04\x22\x4d\x18", "it is compressed with lz4; unpack it with unlz4"),
        SIGNATURE(0, "PK\3\4", "it is a zip archive; unpack it with unzip"),
        SIGNATURE(257, "ustar", "it is a tar archive; unpack it with tar"),
    };
#undef SIGNATURE
    for (size_t i = 0; i < COUNT_OF(signatures); i++)
        if (size >= signatures[i].offset + signatures[i].length &&
            (!signatures[i].offset || memchr(bytes, '\0', signatures[i].offset)) &&
            !memcmp(bytes + signatures[i].offset, signatures[i].bytes, signatures[i].length))
            return signatures[i].why;
    return NULL;
}

char *path_join(const char *folder, const char *path) {
    char *joined = folder && *folder && *path != '/' ? pool_format("%s/%s", folder, path)
                                                     : pool_format("%s", path);
    char *root = joined + (*joined == '/'), *end = root;
    for (const char *step = root; *step; step += *step == '/') {
        size_t length = strcspn(step, "/");
        bool up = length == 2 && starts_with(step, "..");
        if (up && end > root) {
            while (end > root && *--end != '/')
                continue;
        } else if (length > 1 || (length && *step != '.')) {
            if (end > joined && end[-1] != '/')
                *end++ = '/';
            end = (char *)memmove(end, step, length) + length;
            if (up)
                root = end;
        }
        step += length;
    }
    *end = '\0';
    return joined;
}

const char *path_within(const char *path, const char *folder) {
    if (!folder || !starts_with(path, folder) || path[strlen(folder)] != '/')
        return NULL;
    return path + strlen(folder) + 1;
}

bool starts_with(const char *text, const char *prefix) {
    return !strncmp(text, prefix, strlen(prefix));
}

bool ends_with(const char *text, const char *suffix) {
    size_t length = strlen(text), wanted = strlen(suffix);
    return length >= wanted && !strcmp(text + length - wanted, suffix);
}
