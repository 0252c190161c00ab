#include "shim/session/log_file.h"

#include "lib/common/markers.h"
#include "shim/host/output.h"
#include "shim/host/settings.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

enum {
    OPEN_FLAGS = O_RDWR | O_APPEND | O_NOFOLLOW | O_CLOEXEC,
    HIGH_DESCRIPTOR = 768, /* so the program's own files get the numbers that they would have */
    MAX_NAMES = 10000,
    BLOCK = 4096,
    MAX_RESERVE_STEP = 16 * 1024
};

static struct {
    char path[PATH_MAX];
    bool exists;
    int descriptor;
    struct file_id id;
    pid_t owner;
    off_t size, reserved;
    struct marker marker;
    bool marked;
} file;

static char scratch[PATH_MAX];

static void prepare_marker(void) {
    struct utsname system = {0};
    struct timespec now;
    uname(&system);
    clock_gettime(CLOCK_REALTIME, &now);
    file.marked = false;
    file.marker = (struct marker){.pid = file.owner,
                                  .start = now.tv_sec * INT64_C(1000000000) + now.tv_nsec,
                                  .run = run_hash(settings.run)};
    snprintf(file.marker.host, sizeof file.marker.host, "%s", system.nodename);
    for (char *slash; (slash = strchr(file.marker.host, '/'));)
        *slash = '_';
}

/* The link has the marker's name while that has no reason. */
static bool find_place_in_roll(void) {
    return *startup.roll &&
           marker_path(&file.marker, startup.roll, LOGGED_SUFFIX, scratch, sizeof scratch);
}

static bool leave_marker(const char *folder) {
    return *folder && marker_path(&file.marker, folder, UNLOGGED_SUFFIX, scratch, sizeof scratch) &&
           marker_make(scratch);
}

/* Returns whether `ctxsan run` will find it. */
static bool mark_unlogged(const char *reason) {
    if (find_place_in_roll())
        unlink(scratch);
    snprintf(file.marker.reason, sizeof file.marker.reason, "%s", reason);
    leave_marker(settings.dir);
    return leave_marker(startup.roll);
}

/* For when the log cannot take even the record of a loss. */
static void mark_incomplete(const char *reason) {
    if (file.marked)
        return;
    file.marked = true;
    if (access(file.path, F_OK) || !log_file_sibling(INCOMPLETE_SUFFIX, scratch, sizeof scratch) ||
        !marker_make(scratch))
        mark_unlogged(reason);
}

/* The kernel grows the table of descriptors before it finds that there is nothing to copy. */
void log_file_make_room(void) {
    dup2(-1, HIGH_DESCRIPTOR);
}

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
    memcpy(file.path, settings.dir, sizeof file.path);
    int error = make_folders(file.path);
    for (int attempt = 0; !error && attempt < MAX_NAMES; attempt++) {
        struct text text = text_in(file.path, sizeof file.path);
        text_format(&text, "%s/ctxsan-%s-%d", settings.dir, file.marker.host, (int)file.owner);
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

/* A mapping keeps the open file, and so its lock, even if the program closes every descriptor.
 * Where there are no locks, the mapping itself shows a viewer that the process lives. */
static void hold_lock(void) {
    /* A viewer may be trying the lock just now. */
    for (int attempt = 0; flock(file.descriptor, LOCK_EX | LOCK_NB); attempt++) {
        if (errno != EWOULDBLOCK || attempt == 20)
            break;
        usleep(1000);
    }
    void *page = mmap(NULL, 1, PROT_NONE, MAP_SHARED, file.descriptor, 0);
    if (page != MAP_FAILED)
        madvise(page, 1, MADV_DONTFORK);
}

void log_file_give_up(struct log *log, const char *reason) {
    if (!mark_unlogged(
            reason)) /* else the report says it, and the program's stderr stays its own */
        output_complain(settings.dir, "cannot write a log here: %s; findings go to stderr only",
                        reason);
    if (file.exists) /* a file with no header is no log */
        unlink(file.path);
    log_file_abandon();
    log->unwanted = true;
    settings.brief = false; /* no report will tell the stories */
}

void log_file_open(struct log *log) {
    file.owner = getpid();
    file.size = file.reserved = 0;
    prepare_marker();
    file.descriptor = move_high(create());
    file.exists = file.descriptor >= 0 && file_id_of(file.descriptor, &file.id);
    if (!file.exists) {
        /* The path stays relative only if there was no working folder to join it to. */
        log_file_give_up(log, errno == ENOENT && *settings.dir != '/'
                                  ? "the working folder was deleted"
                                  : output_error(errno));
        return;
    }
    if (file.descriptor <= STDERR_FILENO) { /* what the program prints would go into the log */
        log_file_give_up(log, output_error(EMFILE));
        return;
    }
    hold_lock();
    if (find_place_in_roll() && symlink(file.path, scratch))
        errno = 0; /* the roll is on another node */
    struct rlimit limit;
    if (!getrlimit(RLIMIT_FSIZE, &limit) && limit.rlim_cur < log->limit)
        log->limit = limit.rlim_cur;
}

static bool reopen(void) {
    int descriptor = move_high(open(file.path, OPEN_FLAGS | O_NONBLOCK));
    if (descriptor >= 0 &&
        (descriptor <= STDERR_FILENO || !file_id_matches(descriptor, &file.id))) {
        close(descriptor);
        errno = descriptor <= STDERR_FILENO ? EMFILE : ESTALE;
        return false;
    }
    file.descriptor = descriptor;
    return descriptor >= 0;
}

static bool claim(off_t end) {
    if (fallocate(file.descriptor, FALLOC_FL_KEEP_SIZE, file.size, end - file.size) &&
        (errno == ENOSPC || errno == EDQUOT))
        return false;
    file.reserved = end;
    return true;
}

/* Claims disk space ahead, so that on a full disk there is still room to say that it is. What a
 * process leaves unused stays claimed, so a small log asks for no more than its last block. */
static bool reserve(size_t count) {
    off_t needed = file.size + (off_t)count + LOG_RESERVE;
    if (needed <= file.reserved)
        return true;
    off_t step = file.size / 16 < MAX_RESERVE_STEP ? file.size / 16 : MAX_RESERVE_STEP;
    off_t wanted = (needed + step + BLOCK - 1) / BLOCK * BLOCK;
    struct rlimit limit;
    if (!getrlimit(RLIMIT_FSIZE, &limit) && (rlim_t)wanted > limit.rlim_cur) {
        errno = EFBIG; /* some file systems raise SIGXFSZ for space beyond the limit */
        return (rlim_t)needed <= limit.rlim_cur + 1;
    }
    return claim(wanted) || claim(needed);
}

static const char *append(const char *bytes, size_t count, bool last_word) {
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

const char *log_file_write(const char *bytes, size_t count, bool last_word) {
    const char *trouble = log_file_is_ours() ? append(bytes, count, last_word) : NULL;
    if (trouble && last_word && file.size) /* else it was the header, and there will be no log */
        mark_incomplete(trouble);
    return trouble;
}

uint64_t log_file_inode(void) {
    return file.id.inode;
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
