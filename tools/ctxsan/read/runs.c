/* A launcher may give a job the name of an earlier one, as it does in a container, where PIDs
 * repeat. Within one launch a rank has one task (lib/common/launchers.h), so a second task for a
 * rank shows that a new launch has begun. */
#include "tools/ctxsan/read/runs.h"

#include "lib/common/markers.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

struct launch {
    size_t number;
    const char *given_name; /* the run that some of its ranks were told of */
    bool has_several_names;
};

struct task {
    size_t index;
    int64_t start;
    struct launch *launch;
    bool was_told; /* one of its processes was given a run's name */
};

struct job_history {
    ARRAY(struct task *) tasks; /* by their first processes' starts */
    ARRAY(struct launch *) launches;
    size_t first_of_latest;
    struct map by_id, by_rank;
};

static void *find_or_make(struct map *map, const char *key, size_t size) {
    void **slot = map_slot(map, key, strlen(key));
    return *slot ? *slot : (*slot = pool_alloc(size));
}

static void begin_launch(struct job_history *job, size_t first_task) {
    struct launch *launch = pool_alloc(sizeof *launch);
    ARRAY_ADD(job->launches, launch);
    launch->number = job->launches.count;
    job->first_of_latest = first_task;
    for (size_t i = first_task; i < job->tasks.count; i++)
        job->tasks.items[i]->launch = launch;
}

/* Ranks that the earlier launch lacked may have started before the one that shows the repeat. */
static size_t after_longest_pause(const struct job_history *job, size_t earlier) {
    struct task **tasks = job->tasks.items;
    size_t cut = earlier + 1;
    for (size_t i = cut + 1; i < job->tasks.count; i++)
        if (tasks[i]->start - tasks[i - 1]->start >= tasks[cut]->start - tasks[cut - 1]->start)
            cut = i;
    return cut;
}

/* A process with no task gets one of its own, in the launch that was going on. */
static struct task *place(struct job_history *job, const struct process *process) {
    const char *id = process->setup.task;
    if (!job->launches.count)
        begin_launch(job, 0);
    struct task *task = id ? find_or_make(&job->by_id, id, sizeof *task) : pool_alloc(sizeof *task);
    if (task->launch)
        return task;
    *task = (struct task){.index = job->tasks.count,
                          .start = process->start,
                          .launch = job->launches.items[job->launches.count - 1]};
    ARRAY_ADD(job->tasks, task);
    if (!id)
        return task;
    struct task **of_rank = (struct task **)map_slot(&job->by_rank, id, strcspn(id, "@"));
    if (*of_rank && (*of_rank)->index >= job->first_of_latest)
        begin_launch(job, after_longest_pause(job, (*of_rank)->index));
    return *of_rank = task;
}

/* Only a run that is named after its job is renamed. The latest launch keeps the plain name. */
static void name_after_launches(struct log_list *logs) {
    struct map jobs = {0};
    struct task **tasks = pool_alloc((logs->count + 1) * sizeof(struct task *));
    for (size_t i = 0; i < logs->count; i++) {
        const struct process *process = logs->items[i].process;
        if (process->setup.job)
            tasks[i] =
                place(find_or_make(&jobs, process->setup.job, sizeof(struct job_history)), process);
    }
    for (size_t i = 0; i < logs->count; i++) {
        const struct process *process = logs->items[i].process;
        if (!process->setup.job || process->run == process->setup.job)
            continue;
        struct launch *launch = tasks[i]->launch;
        launch->has_several_names |= launch->given_name && launch->given_name != process->run;
        launch->given_name = process->run;
        tasks[i]->was_told = true;
    }
    for (size_t i = 0; i < logs->count; i++) {
        struct process *process = logs->items[i].process;
        if (!process->setup.job || process->run != process->setup.job)
            continue;
        const struct launch *launch = tasks[i]->launch;
        const struct job_history *job = find_or_make(&jobs, process->run, sizeof *job);
        bool not_reached = process->setup.task && !tasks[i]->was_told;
        if (not_reached && launch->given_name && !launch->has_several_names)
            process->run = launch->given_name;
        else if (launch->number < job->launches.count)
            process->run = intern(pool_format("%s~%zu", process->run, launch->number));
    }
}

/* A marker has only the hash of its run's name, and joins the nearest log that has the same. */
static const char *run_of_marker(const struct request *request, const struct log_list *logs,
                                 const struct log *marker) {
    const struct process *nearest = NULL;
    int64_t start = marker->process->start;
    if (marker->in_roll && marker->run_hash == run_hash(request->run))
        return intern(request->run);
    for (const struct log *log = logs->items; log < logs->items + logs->count; log++)
        if (!log->unlogged && log->run_hash == marker->run_hash &&
            (!nearest || imaxabs(log->process->start - start) < imaxabs(nearest->start - start)))
            nearest = log->process;
    if (nearest)
        return nearest->run;
    if (request->run && run_hash(request->run) == marker->run_hash)
        return intern(request->run);
    return intern(pool_format("unlogged-%016" PRIx64, marker->run_hash));
}

void logs_settle_runs(const struct request *request, struct log_list *logs) {
    name_after_launches(logs);
    for (size_t i = 0; i < logs->count; i++)
        if (logs->items[i].unlogged)
            logs->items[i].process->run = run_of_marker(request, logs, &logs->items[i]);
}
