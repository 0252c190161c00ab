#include "shim/session/status_file.h"

#include "lib/common/launchers.h"
#include "lib/model/status.h"
#include "shim/host/output.h"
#include "shim/host/settings.h"
#include "shim/session/log_file.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/statfs.h>
#include <unistd.h>

enum {
    OPEN_FLAGS = O_RDWR | O_NOFOLLOW | O_CLOEXEC | O_NONBLOCK,
    FIRST_SIZE = 8 * 1024,
    SHARED_PATH_SIZE = 96
};

static struct {
    char beside[PATH_MAX];
    char shared[SHARED_PATH_SIZE]; /* if not empty, the file is here and `beside` is a link */
    struct status_header *header;
    struct file_id id;
    size_t size, page;
} file;

static const char *real_path(void) {
    return *file.shared ? file.shared : file.beside;
}

/* On these, a store to space that was allocated cannot fail. Elsewhere it may raise SIGBUS: when
 * a copy-on-write file system is full, or when another host removes the file. A network file
 * system may also hold the store up for as long as its server is away. */
static bool is_safe_to_map(const char *folder) {
    struct statfs system;
    if (statfs(folder, &system))
        return false;
    unsigned long type = (unsigned long)system.f_type;
    return type == EXT4_SUPER_MAGIC || type == XFS_SUPER_MAGIC || type == TMPFS_MAGIC ||
           type == OVERLAYFS_SUPER_MAGIC;
}

static void allocate(int descriptor, size_t wanted) {
    size_t size = (wanted + wanted / 8 + file.page - 1) / file.page * file.page;
    size = size < STATUS_MOST_BYTES ? size : STATUS_MOST_BYTES;
    struct rlimit limit;
    if (!getrlimit(RLIMIT_FSIZE, &limit) && size > limit.rlim_cur) /* that would be SIGXFSZ */
        return;
    if (!posix_fallocate(descriptor, (off_t)file.size, (off_t)(size - file.size)))
        file.size = size;
}

/* No descriptor is kept, so the program has none of ours to close or to trip over. */
static size_t grow(size_t wanted) {
    int saved = errno, cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    int descriptor = log_file_is_ours() ? open(real_path(), OPEN_FLAGS) : -1;
    if (descriptor >= 0 && file_id_matches(descriptor, &file.id))
        allocate(descriptor, wanted);
    if (descriptor >= 0)
        close(descriptor);
    pthread_setcancelstate(cancel_state, NULL);
    errno = saved;
    return file.size;
}

static void remove_file(void) {
    unlink(file.beside);
    if (!*file.shared)
        return;
    unlink(file.shared);
    if (log_file_sibling(STATUS_COPY_SUFFIX, file.beside, sizeof file.beside))
        unlink(file.beside);
}

static int create(void) {
    *file.shared = '\0';
    if (!log_file_sibling(STATUS_SUFFIX, file.beside, sizeof file.beside))
        return -1;
    unlink(file.beside); /* the log's name was free, so this is a dead process's */
    if (!is_safe_to_map(settings.dir)) {
        struct timespec now;
        clock_gettime(CLOCK_REALTIME, &now);
        snprintf(file.shared, sizeof file.shared, STATUS_SHARED_PREFIX "%d-%lld%09ld" STATUS_SUFFIX,
                 (int)getpid(), (long long)now.tv_sec, now.tv_nsec);
    }
    int descriptor = open(real_path(), OPEN_FLAGS | O_CREAT | O_EXCL, 0600);
    if (descriptor < 0 || !*file.shared || !symlink(file.shared, file.beside))
        return descriptor;
    close(descriptor);
    unlink(file.shared);
    return -1;
}

/* The mapping keeps the lock, which so tells a reader on this host that the process lives. */
static struct status_header *map(int descriptor) {
    file.size = 0;
    file.page = (size_t)sysconf(_SC_PAGESIZE);
    allocate(descriptor, FIRST_SIZE);
    if (!file.size || !file_id_of(descriptor, &file.id) || flock(descriptor, LOCK_EX | LOCK_NB))
        return NULL;
    void *start = mmap(NULL, STATUS_MOST_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    return start == MAP_FAILED ? NULL : start;
}

uint64_t status_file_run(void) {
    return hash_bytes(settings.run, strlen(settings.run));
}

void status_file_open(struct model *model) {
    int descriptor = model->inherited ? -1 : create(); /* such a child cannot use CUDA */
    if (descriptor < 0)
        return;
    struct status_header *header = file.header = map(descriptor);
    close(descriptor);
    if (!header) {
        remove_file();
        return;
    }
    header->pid = getpid();
    header->rank = launcher_placement().rank;
    header->run = status_file_run();
    header->pid_namespace = own_pid_namespace();
    procfs_boot_id(header->boot_id);
    status_open(model, header, file.size, grow);
}

void status_file_close(struct model *model, int exit_status) {
    if (file.header && !((exit_status & 0xff) && status_any_thread_waits(model)))
        remove_file();
}

/* A signal handler may have forked amid a store, so the addresses stay good. */
void status_file_abandon(void) {
    if (file.header)
        (void)mmap(file.header, STATUS_MOST_BYTES, PROT_READ | PROT_WRITE,
                   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1, 0);
    file.header = NULL;
}
