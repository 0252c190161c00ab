#include "shim/session/log_file.h"

#include "shim/host/output.h"
#include "shim/host/settings.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#define LOG_SUFFIX ".jsonl"

enum {
    OPEN_FLAGS = O_RDWR | O_APPEND | O_NOFOLLOW | O_CLOEXEC,
    HIGH_DESCRIPTOR = 768, /* so the program's own files get the numbers that they would have */
    MAX_NAMES = 10000,
    RESERVE_STEP = 16 * 1024
};

static struct {
    char path[PATH_MAX];
    bool exists;
    int descriptor;
    struct file_id id;
    pid_t owner;
    off_t size, reserved;
} file;

static int move_high(int descriptor) {
    for (int lowest = HIGH_DESCRIPTOR; descriptor >= 0 && lowest > STDERR_FILENO; lowest /= 4) {
        int high = fcntl(descriptor, F_DUPFD_CLOEXEC, lowest);
        if (high >= 0) {
            close(descriptor);
            return high;
        }
    }
    return descriptor;
}

/* Returns the first error that matters, or 0. */
static int make_folders(char *path) {
    int error = 0;
    for (char *slash = path; slash;) {
        if ((slash = strchr(slash + 1, '/')))
            *slash = '\0';
        if (access(path, F_OK) && mkdir(path, 0777) && errno != EEXIST && !error)
            error = errno;
        if (slash)
            *slash = '/';
    }
    return error;
}

static int create(void) {
    struct utsname system = {0};
    uname(&system);
    for (char *slash; (slash = strchr(system.nodename, '/'));)
        *slash = '_';
    memcpy(file.path, settings.dir, sizeof file.path);
    int error = make_folders(file.path);
    for (int attempt = 0; !error && attempt < MAX_NAMES; attempt++) {
        struct text text = text_in(file.path, sizeof file.path);
        text_format(&text, "%s/ctxsan-%s-%d", settings.dir, system.nodename, (int)file.owner);
        if (attempt)
            text_format(&text, "-%d", attempt);
        text_add(&text, LOG_SUFFIX);
        errno = ENAMETOOLONG;
        int descriptor = text.full ? -1 : open(file.path, OPEN_FLAGS | O_CREAT | O_EXCL, 0666);
        if (descriptor >= 0 || errno != EEXIST)
            return descriptor;
    }
    errno = error ? error : EEXIST;
    return -1;
}

/* A mapping keeps the open file, and so its lock, even if the program closes every descriptor. */
static void hold_lock(void) {
    /* A viewer may be trying the lock just now. */
    for (int attempt = 0; flock(file.descriptor, LOCK_EX | LOCK_NB); attempt++) {
        if (errno != EWOULDBLOCK || attempt == 20)
            return;
        usleep(1000);
    }
    void *page = mmap(NULL, 1, PROT_NONE, MAP_SHARED, file.descriptor, 0);
    if (page != MAP_FAILED)
        madvise(page, 1, MADV_DONTFORK);
}

void log_file_give_up(struct log *log, const char *reason) {
    output_complain(settings.dir, "cannot write a log here: %s; findings go to stderr only",
                    reason);
    if (file.exists) /* a file with no header is no log */
        unlink(file.path);
    log_file_abandon();
    log->unwanted = true;
}

void log_file_open(struct log *log) {
    file.owner = getpid();
    file.size = file.reserved = 0;
    file.descriptor = move_high(create());
    file.exists = file.descriptor >= 0 && file_id_of(file.descriptor, &file.id);
    if (!file.exists) {
        log_file_give_up(log, output_error(errno));
        return;
    }
    hold_lock();
    struct rlimit limit;
    if (!getrlimit(RLIMIT_FSIZE, &limit) && limit.rlim_cur < log->limit)
        log->limit = limit.rlim_cur;
}

static bool reopen(void) {
    int descriptor = move_high(open(file.path, OPEN_FLAGS | O_NONBLOCK));
    if (descriptor >= 0 && !file_id_matches(descriptor, &file.id)) {
        close(descriptor);
        errno = ESTALE;
        return false;
    }
    file.descriptor = descriptor;
    return descriptor >= 0;
}

/* Claims disk space ahead, so that on a full disk there is still room to say that it is. */
static bool reserve(size_t count) {
    off_t needed = file.size + (off_t)count + LOG_RESERVE;
    if (needed <= file.reserved)
        return true;
    struct rlimit limit;
    if (!getrlimit(RLIMIT_FSIZE, &limit) && (rlim_t)needed + RESERVE_STEP > limit.rlim_cur) {
        errno = EFBIG; /* some file systems raise SIGXFSZ for space beyond the limit */
        return (rlim_t)needed <= limit.rlim_cur + 1;
    }
    for (off_t end = needed + RESERVE_STEP; end >= needed; end -= RESERVE_STEP) {
        if (!fallocate(file.descriptor, FALLOC_FL_KEEP_SIZE, file.size, end - file.size) ||
            (errno != ENOSPC && errno != EDQUOT)) {
            file.reserved = end;
            return true;
        }
    }
    return false;
}

const char *log_file_write(const char *bytes, size_t count, bool last_word) {
    if (!log_file_is_ours())
        return NULL;
    if (!file_id_matches(file.descriptor, &file.id) && !reopen())
        return output_error(errno);
    if (!last_word && !reserve(count))
        return output_error(errno);
    size_t written = output_write(file.descriptor, bytes, count);
    int error = errno;
    if (written == count || (written && ftruncate(file.descriptor, file.size)))
        file.size += (off_t)written;
    return written == count ? NULL : output_error(error);
}

const char *log_file_path(void) {
    return file.exists ? file.path : NULL;
}

bool log_file_sibling(const char *suffix, char *path, size_t size) {
    if (!file.exists)
        return false;
    struct text text = text_in(path, size);
    text_format(&text, "%.*s%s", (int)(strlen(file.path) - strlen(LOG_SUFFIX)), file.path, suffix);
    return !text.full;
}

bool log_file_is_ours(void) {
    return file.owner == getpid();
}

void log_file_abandon(void) {
    if (file.exists && file_id_matches(file.descriptor, &file.id))
        close(file.descriptor);
    file.exists = false;
}
