/* What a test cannot arrange for real. A macro chooses one, which is built as a library. */
#define _GNU_SOURCE 1
#include <errno.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <sys/statfs.h>
#include <unistd.h>

#ifdef NETWORK_FILE_SYSTEM
int statfs(const char *path, struct statfs *system) {
    (void)path;
    *system = (struct statfs){.f_type = NFS_SUPER_MAGIC};
    return 0;
}
#endif

#ifdef DISK_WITH_ROOM_FOR
int posix_fallocate(int descriptor, off_t offset, off_t length) {
    return offset + length > DISK_WITH_ROOM_FOR ? ENOSPC : ftruncate(descriptor, offset + length);
}
#endif

#ifdef FULL_LAUNCH_QUEUE
int cuLaunchKernel(void) {
    return (int)sleep(3600);
}
#endif

#ifdef NVML
/* It lists the process in NVML_PID, with 1 GiB. */
struct process {
    unsigned pid;
    unsigned long long bytes;
    unsigned instances[2];
};

int nvmlInit_v2(void) {
    return 0;
}

int nvmlDeviceGetHandleByUUID(const char *uuid, const void **device) {
    *device = uuid;
    return 0;
}

int nvmlDeviceGetMemoryInfo(void *device, unsigned long long total_free_used[3]) {
    (void)device;
    total_free_used[0] = 8ULL << 30;
    total_free_used[1] = 5ULL << 30;
    total_free_used[2] = 3ULL << 30;
    return 0;
}

int nvmlDeviceGetComputeRunningProcesses_v3(void *device, unsigned *count, struct process *list) {
    (void)device;
    const char *pid = getenv("NVML_PID");
    list[0] = (struct process){.pid = 1, .bytes = 2ULL << 30};
    list[1] = (struct process){.pid = pid ? (unsigned)strtol(pid, NULL, 10) : 2, .bytes = 1 << 30};
    *count = 2;
    return 0;
}
#endif
