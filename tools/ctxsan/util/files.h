/* Small helpers for files and paths. Results are in the pool. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/stat.h>

/* For paths that a log names: it will not wait on a pipe or open a device. Returns -1 if not. */
int open_regular(const char *path, struct stat *status);

/* Whether both name one regular file. Either may be NULL. */
bool is_same_file(const char *path, const char *other);

/* Reads to the end, adds a NUL and closes `fd`, which may be -1 from a failed open.
 * Returns NULL with errno set; EFBIG means more than `limit` bytes. */
char *read_all(int fd, size_t limit, size_t *size);

/* If these are the first bytes of a compressed file or an archive, how to unpack it; else NULL. */
const char *why_packed(const char *bytes, size_t size);

/* `path` if it is absolute or `folder` is NULL, else the two joined; either way without any
 * "." and "name/.." steps. */
char *path_join(const char *folder, const char *path);

/* The rest of `path` if it lies in `folder`, else NULL. */
const char *path_within(const char *path, const char *folder);

bool starts_with(const char *text, const char *prefix);
bool ends_with(const char *text, const char *suffix);
