/* Reading and writing in someone else's process: no signal of ours, and no byte in its files. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* What a descriptor refers to, since the program may close it and open something else. */
struct file_id {
    dev_t device;
    ino_t inode;
};

bool file_id_of(int descriptor, struct file_id *id);
bool file_id_matches(int descriptor, const struct file_id *id);

/* Remembers which file stderr is. Nothing is said once descriptor 2 is another. */
void output_init(void);

/* Says everything there from now on, in place of stderr: for a test runner that captures
 * descriptor 2. Needs the lock. */
void output_use(int descriptor);

/* To stderr, unless CTXSAN_VERBOSITY is quiet. */
void output_say(const char *text);

/* One line, `ctxsan: SUBJECT: ...`, whatever the verbosity. `subject` may be NULL. Needs the lock.
 */
void output_complain(const char *subject, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Returns how many bytes were written, and sets errno if not all. Raises no SIGPIPE or SIGXFSZ. */
size_t output_write(int descriptor, const char *bytes, size_t count);

/* Reads up to size - 1 bytes and ends them with a NUL. Returns their count, or -1. */
ssize_t output_read_file(const char *path, char *buffer, size_t size);

/* strerror for the errors that we meet; strerror itself may allocate and load translations. */
const char *output_error(int error);
