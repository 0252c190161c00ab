#include "shim/host/output.h"

#include "shim/host/settings.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    PATIENCE_MS = 1000
};

static int stderr_descriptor;
static struct file_id first_stderr;
static bool had_stderr;

bool file_id_of(int descriptor, struct file_id *id) {
    struct stat status;
    if (fstat(descriptor, &status))
        return false;
    *id = (struct file_id){status.st_dev, status.st_ino};
    return true;
}

bool file_id_matches(int descriptor, const struct file_id *id) {
    struct file_id now;
    return file_id_of(descriptor, &now) && now.device == id->device && now.inode == id->inode;
}

void output_init(void) {
    output_use(STDERR_FILENO);
}

void output_use(int descriptor) {
    stderr_descriptor = descriptor;
    had_stderr = file_id_of(descriptor, &first_stderr);
}

size_t output_write(int descriptor, const char *bytes, size_t count) {
    sigset_t signals, mask, pending;
    sigemptyset(&signals);
    sigaddset(&signals, SIGPIPE);
    sigaddset(&signals, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &signals, &mask);
    sigpending(&pending);
    size_t done = 0;
    int error = 0;
    while (done < count && !error) {
        ssize_t step = write(descriptor, bytes + done, count - done);
        done += step > 0 ? (size_t)step : 0;
        error = step > 0 || (step < 0 && errno == EINTR) ? 0 : step < 0 ? errno : EIO;
    }
    int raised = error == EPIPE ? SIGPIPE : error == EFBIG ? SIGXFSZ : 0;
    if (raised && !sigismember(&pending, raised)) {
        sigemptyset(&signals);
        sigaddset(&signals, raised);
        sigtimedwait(&signals, NULL, &(struct timespec){0});
    }
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    errno = error;
    return done;
}

/* A pipe that nobody reads must not stop the program. We wait for it once, not at each message. */
static bool stderr_has_room(void) {
    static bool stalled;
    int ready = poll(&(struct pollfd){stderr_descriptor, POLLOUT, 0}, 1, stalled ? 0 : PATIENCE_MS);
    stalled = ready <= 0;
    return !stalled;
}

static void write_stderr(const char *text) {
    if (!had_stderr || !file_id_matches(stderr_descriptor, &first_stderr))
        return;
    for (size_t piece; *text && stderr_has_room(); text += piece) {
        piece = strnlen(text, PIPE_BUF); /* what a pipe with room takes at once */
        if (output_write(stderr_descriptor, text, piece) < piece)
            return;
    }
}

void output_say(const char *text) {
    if (settings.verbosity != VERBOSITY_QUIET)
        write_stderr(text);
}

void output_complain(const char *subject, const char *format, ...) {
    static char buffer[2 * PATH_MAX];
    struct text text = text_in(buffer, sizeof buffer - 1);
    text_add(&text, "ctxsan: ");
    if (subject) {
        text_add_printable(&text, subject);
        text_add(&text, ": ");
    }
    va_list arguments;
    va_start(arguments, format);
    text_vformat(&text, format, arguments);
    va_end(arguments);
    memcpy(buffer + text.length, "\n", 2);
    write_stderr(buffer);
}

ssize_t output_read_file(const char *path, char *buffer, size_t size) {
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return -1;
    size_t done = 0;
    ssize_t step;
    do {
        step = read(descriptor, buffer + done, size - 1 - done);
        done += step > 0 ? (size_t)step : 0;
    } while (step > 0 || (step < 0 && errno == EINTR));
    int error = errno;
    close(descriptor);
    errno = error;
    buffer[done] = '\0';
    return step < 0 ? -1 : (ssize_t)done;
}

const char *output_error(int error) {
    static const struct {
        int error;
        const char *text;
    } texts[] = {
        {EACCES, "permission denied"},
        {EPERM, "operation not permitted"},
        {ENOENT, "no such file or folder"},
        {ENOTDIR, "not a folder"},
        {EISDIR, "it is a folder"},
        {EROFS, "read-only file system"},
        {ENOSPC, "no space left on device"},
        {EDQUOT, "disk quota exceeded"},
        {EFBIG, "file too large"},
        {EMFILE, "too many open files"},
        {ENFILE, "too many open files"},
        {ENOMEM, "out of memory"},
        {ELOOP, "a symbolic link is in the way"},
        {EEXIST, "the name is taken"},
        {ENAMETOOLONG, "the name is too long"},
        {ESTALE, "the file was replaced"},
    };
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++)
        if (texts[i].error == error)
            return texts[i].text;
    return "input/output error";
}
