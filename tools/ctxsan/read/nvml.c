#include "tools/ctxsan/read/nvml.h"

#include "tools/ctxsan/report/memory.h"

#include <dlfcn.h>
#include <string.h>

enum {
    MOST_PROCESSES = 1024
};

/* nvmlMemory_t and nvmlProcessInfo_t. */
struct nvml_memory {
    unsigned long long total, free, used;
};

struct nvml_process {
    unsigned pid;
    unsigned long long bytes; /* all ones if unknown */
    unsigned gpu_instance, compute_instance;
};

static struct {
    bool tried;
    const char *missing;
    int (*find)(const char *uuid, void **device);
    int (*memory)(void *device, struct nvml_memory *memory);
    int (*processes)(void *device, unsigned *count, struct nvml_process *processes);
} nvml;

struct answer {
    const char *problem;
    struct nvml_memory memory;
    unsigned count;
    struct nvml_process processes[MOST_PROCESSES];
};

static const char *load(void) {
    void *library = dlopen("libnvidia-ml.so.1", RTLD_NOW);
    if (!library)
        return "NVML (libnvidia-ml.so.1) is not installed here";
    int (*start)(void) = dlsym(library, "nvmlInit_v2");
    nvml.find = dlsym(library, "nvmlDeviceGetHandleByUUID");
    nvml.memory = dlsym(library, "nvmlDeviceGetMemoryInfo");
    nvml.processes = dlsym(library, "nvmlDeviceGetComputeRunningProcesses_v3");
    return start && nvml.find && nvml.memory && nvml.processes && !start() ? NULL
                                                                           : "NVML does not start";
}

static const char *ask(const char *uuid, struct answer *answer) {
    if (!nvml.tried)
        nvml.missing = load();
    nvml.tried = true;
    if (nvml.missing)
        return nvml.missing;
    void *device;
    /* The driver gives a part of a GPU only its number. */
    if (!uuid || strlen(uuid) < 3 ||
        (nvml.find(uuid, &device) && nvml.find(pool_format("MIG%s", uuid + 3), &device)))
        return "NVML does not know this GPU";
    if (nvml.memory(device, &answer->memory))
        answer->memory.total = 0;
    answer->count = MOST_PROCESSES;
    if (nvml.processes(device, &answer->count, answer->processes))
        answer->count = 0;
    return NULL;
}

static void measure(struct map *answers, const struct process *process, const struct device *device,
                    struct memory_place *place) {
    struct answer **slot = (struct answer **)map_slot(answers, &device->uuid, sizeof device->uuid);
    if (!*slot) {
        *slot = pool_alloc(sizeof **slot);
        (*slot)->problem = ask(device->uuid, *slot);
    }
    const struct answer *answer = *slot;
    if (answer->memory.total) {
        place->gpu_used = memory_amount((int64_t)answer->memory.used);
        place->gpu_total = memory_amount((int64_t)answer->memory.total);
    }
    for (unsigned i = 0; process->memory->shares_pids && i < answer->count; i++)
        if (answer->processes[i].pid == (unsigned)process->pid &&
            (int64_t)answer->processes[i].bytes > 0)
            place->real = (int64_t)answer->processes[i].bytes;
    if (place->real == UNKNOWN)
        place->why_no_real = answer->problem
                                 ? answer->problem
                                 : "NVML cannot see this process, as in some containers";
}

void nvml_measure(struct report *report) {
    struct map answers = {0};
    for (size_t i = 0; i < report->processes.count; i++) {
        struct process *process = report->processes.items[i];
        if (!process->memory || process->memory->sight != SIGHT_LIVE)
            continue;
        for (size_t j = 0; j < process->devices.count; j++) {
            const struct device *device = process->devices.items[j].record;
            unsigned index = (unsigned)device->ordinal;
            struct memory_place *place = memory_place_at(process, index);
            if (index >= MAX_DEVICES || (!place && (!device->memory || process->memory->partial)))
                continue;
            measure(&answers, process, device, place ? place : memory_place_add(process, index));
        }
    }
}
