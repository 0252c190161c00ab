#include "tools/ctxsan/read/status_files.h"

#include "tools/ctxsan/read/status_image.h"
#include "tools/ctxsan/util/files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum {
    LAUNCH_WATCH = 100 * 1000 * 1000 /* nanoseconds; no launch takes this long unless it waits */
};

struct source {
    struct process *process;
    const char *path, *copy_path;
    struct status_image image, earlier;
    enum sight sight;
    int64_t seen_at;
    const char *problem;
};

static int64_t now(void) {
    struct timespec time;
    clock_gettime(CLOCK_REALTIME, &time);
    return time.tv_sec * INT64_C(1000000000) + time.tv_nsec;
}

static bool is_from_this_kernel(const struct status_header *header) {
    static char boot_id[BOOT_ID_SIZE];
    if (!*boot_id)
        procfs_boot_id(boot_id);
    return !strncmp(header->boot_id, boot_id, BOOT_ID_SIZE);
}

/* Reading it in one go would tear any block that is busy. */
static const char *take_live(struct source *source, int fd, size_t size) {
    void *bytes = mmap(NULL, size, PROT_READ, MAP_SHARED, fd, 0);
    const char *problem = bytes == MAP_FAILED
                              ? strerror(errno)
                              : status_image_take(&source->image, bytes, size, true);
    if (bytes != MAP_FAILED)
        munmap(bytes, size);
    close(fd);
    return problem;
}

static const char *take_still(struct source *source, int fd) {
    size_t size;
    const char *bytes = read_all(fd, STATUS_MOST_BYTES, &size);
    return bytes ? status_image_take(&source->image, bytes, size, false) : strerror(errno);
}

/* Returns false if there is no such file. */
static bool take(struct source *source, const char *path) {
    struct stat status;
    struct status_header header = {0};
    errno = 0;
    int fd = open_regular(path, &status);
    if (fd < 0 && errno == ENOENT)
        return false;
    const char *problem = fd < 0 ? errno ? strerror(errno) : "it is not a file" : NULL;
    if (!problem) {
        bool here = pread(fd, &header, sizeof header, 0) == sizeof header && !header.copied_at &&
                    is_from_this_kernel(&header);
        bool live = here && status.st_size <= STATUS_MOST_BYTES && flock(fd, LOCK_SH | LOCK_NB) &&
                    errno == EWOULDBLOCK;
        bool away = !here && !header.copied_at && source->process->ending == ENDING_RUNNING;
        source->sight = live                    ? SIGHT_LIVE
                        : header.copied_running ? SIGHT_COPY
                        : away                  ? SIGHT_REMOTE
                                                : SIGHT_FINAL;
        problem = live ? take_live(source, fd, (size_t)status.st_size) : take_still(source, fd);
        source->seen_at = header.copied_at > 0 ? header.copied_at : now();
    }
    if (!problem && header.pid != source->process->pid)
        problem = "it is another process's";
    if (problem) {
        source->problem = pool_format("%s cannot be read: %s", path, problem);
        source->sight = SIGHT_NONE;
    }
    return true;
}

/* Where the shim's link leads, or NULL. */
static const char *shared_target(const char *path) {
    char target[PATH_MAX] = "";
    bool ours = readlink(path, target, sizeof target - 1) > 0 &&
                starts_with(target, STATUS_SHARED_PREFIX) &&
                !strchr(target + strlen(STATUS_SHARED_PREFIX), '/');
    return ours ? pool_format("%s", target) : NULL;
}

static bool save(const struct source *source, const char *path) {
    char *draft = pool_format("%s.XXXXXX", path);
    int fd = mkostemp(draft, O_CLOEXEC);
    if (fd < 0)
        return false;
    source->image.header->copied_at = source->seen_at;
    source->image.header->copied_running = source->sight == SIGHT_LIVE;
    bool saved = write(fd, source->image.header, source->image.size) == (ssize_t)source->image.size;
    saved = !close(fd) && saved && !rename(draft, path);
    if (!saved)
        unlink(draft);
    return saved;
}

static void share_with_other_hosts(const struct source *source) {
    const char *target = shared_target(source->path);
    if (target && source->sight == SIGHT_LIVE) {
        save(source, source->copy_path);
    } else if (target && source->sight == SIGHT_FINAL && save(source, source->path)) {
        unlink(target);
        unlink(source->copy_path);
    }
}

static void find(struct source *source) {
    const struct process *process = source->process;
    if (take(source, source->path) || process->ending == ENDING_EXITED ||
        take(source, source->copy_path) || process->ending != ENDING_RUNNING)
        return;
    source->problem =
        shared_target(source->path)
            ? pool_format("only %s can see it; run `ctxsan status` there, and then here again",
                          process->host)
            : "it has no status file, as when the disk is full or the file was removed";
}

static bool is_launching(const struct source *source) {
    for (const struct status_block *block = NULL;
         source->sight == SIGHT_LIVE && (block = status_image_next(&source->image, block));) {
        const struct status_thread *thread = (const void *)block;
        if (block->type == BLOCK_THREAD && block->size >= sizeof *thread && thread->launching)
            return true;
    }
    return false;
}

static char *read_proc(const struct process *process, const char *name) {
    size_t size;
    return read_all(open(pool_format("/proc/%d/%s", process->pid, name), O_RDONLY | O_CLOEXEC),
                    1 << 16, &size);
}

/* A thread is often named after its first call, and one may have ended unseen. */
static void ask_the_kernel(const struct process *process, struct memory_records *memory) {
    const char *stat = read_proc(process, "stat");
    const char *state = stat ? strrchr(stat, ')') : NULL;
    if (!state)
        return;
    memory->stopped = starts_with(state, ") T") || starts_with(state, ") t");
    size_t kept = 0;
    for (size_t i = 0; i < memory->threads.count; i++) {
        struct thread_state *thread = memory->threads.items[i];
        const char *name = read_proc(process, pool_format("task/%d/comm", (int)thread->thread.tid));
        if (name && *name)
            thread->thread.name = intern(pool_format("%.*s", (int)strlen(name) - 1, name));
        if (name || errno != ENOENT)
            memory->threads.items[kept++] = thread;
    }
    memory->threads.count = kept;
}

/* When its waits were last known to last, in the process's time; or UNKNOWN. */
static int64_t last_seen(const struct process *process) {
    const struct memory_records *memory = process->memory;
    if (memory->sight == SIGHT_LIVE || memory->sight == SIGHT_COPY)
        return memory->seen_at - process->start;
    bool timed = process->ending == ENDING_EXITED || process->ending == ENDING_KILLED;
    return memory->sight == SIGHT_FINAL && timed ? process->last_time : UNKNOWN;
}

static void apply(struct report *report, const struct source *source) {
    struct process *process = source->process;
    if (source->problem)
        memory_records_of(process)->why_unseen = source->problem;
    if (source->sight == SIGHT_NONE)
        return;
    struct memory_records *memory = memory_records_of(process);
    memory->sight = source->sight;
    memory->seen_at = source->seen_at;
    memory->shares_pids =
        source->sight == SIGHT_LIVE && source->image.header->pid_namespace == own_pid_namespace();
    const struct status_image *earlier = source->earlier.header ? &source->earlier : NULL;
    status_image_read(&source->image, report, process, earlier, LAUNCH_WATCH);
    if (memory->shares_pids)
        ask_the_kernel(process, memory);
    int64_t seen = last_seen(process);
    for (size_t i = 0; i < memory->threads.count; i++) {
        struct thread_state *state = memory->threads.items[i];
        if (state->wait.call && state->wait.time != UNKNOWN && seen >= state->wait.time)
            state->waited = seen - state->wait.time;
    }
    share_with_other_hosts(source);
}

void status_files_read(struct report *report) {
    ARRAY(struct source) sources = {0};
    bool launching = false;
    for (size_t i = 0; i < report->processes.count; i++) {
        struct process *process = report->processes.items[i];
        if (process->setup.log_version < 2 || !ends_with(process->path, ".jsonl"))
            continue;
        int stem = (int)(strlen(process->path) - strlen(".jsonl"));
        struct source source = {.process = process,
                                .path = pool_format("%.*s" STATUS_SUFFIX, stem, process->path),
                                .copy_path =
                                    pool_format("%.*s" STATUS_COPY_SUFFIX, stem, process->path)};
        find(&source);
        if (is_launching(&source))
            source.earlier = source.image;
        launching |= source.earlier.header != NULL;
        ARRAY_ADD(sources, source);
    }
    if (launching)
        nanosleep(&(struct timespec){.tv_nsec = LAUNCH_WATCH}, NULL);
    for (size_t i = 0; i < sources.count; i++) {
        if (sources.items[i].earlier.header)
            take(&sources.items[i], sources.items[i].path);
        apply(report, &sources.items[i]);
    }
}
