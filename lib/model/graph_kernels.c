#include "lib/model/graph_kernels.h"

enum {
    MAX_GRAPH_KERNELS = 8192,
    MAX_ENDED_EXECS = 64
};

struct graphs {
    struct graph_kernels *live, *ended;
    unsigned ended_count;
};

static struct graph_kernels *find(const struct model *model, uintptr_t handle) {
    struct graph_kernels *list = NULL;
    if (model->graphs)
        HASH_FIND(hh, model->graphs->live, &handle, sizeof handle, list);
    return list;
}

static struct graph_kernels *list_of(struct model *model, uintptr_t handle) {
    struct graph_kernels *list = find(model, handle);
    if (list || !launches_of(model) ||
        (!model->graphs && !(model->graphs = memory_get(sizeof *model->graphs))) ||
        !(list = memory_get(sizeof *list)))
        return list;
    list->handle = handle;
    list->began_at = progress_tick(&launches_of(model)->progress);
    HASH_ADD(hh, model->graphs->live, handle, sizeof handle, list);
    if (HASH_HOLDS(hh, list))
        return list;
    memory_put(list, sizeof *list);
    return NULL;
}

static void add(struct graph_kernels *list, const struct graph_kernel *kernel, bool renews) {
    uint64_t key = hash_mix(hash_mix(hash_mix(0, kernel->event.stack), (uintptr_t)kernel->name),
                            (uintptr_t)kernel->arguments);
    if (kernel->arguments)
        key = hash_mix(key, hash_bytes(kernel->dimensions, sizeof kernel->dimensions));
    struct graph_kernel *kept;
    HASH_FIND(hh, list->kernels, &key, sizeof key, kept);
    if (kept) {
        kept->count += renews ? 0 : kernel->count;
        return;
    }
    if (HASH_COUNT(list->kernels) < MAX_GRAPH_KERNELS && (kept = memory_get(sizeof *kept))) {
        *kept = *kernel;
        kept->key = key;
        HASH_ADD(hh, list->kernels, key, sizeof key, kept);
        if (HASH_HOLDS(hh, kept))
            return;
        memory_put(kept, sizeof *kept);
    }
    list->incomplete = true;
}

void graph_add_kernel(struct model *model, uintptr_t graph, const struct graph_kernel *kernel,
                      bool renews) {
    struct graph_kernels *list = list_of(model, graph);
    if (list)
        add(list, kernel, renews);
}

void graph_add_kernels_of(struct model *model, uintptr_t graph, uintptr_t source) {
    const struct graph_kernels *from = find(model, source);
    struct graph_kernels *list = from && graph != source ? list_of(model, graph) : NULL;
    if (!list)
        return;
    list->incomplete |= from->incomplete;
    for (const struct graph_kernel *kernel = from->kernels; kernel; kernel = kernel->hh.next)
        add(list, kernel, false);
}

static void discard(struct graph_kernels *list) {
    struct graph_kernel *kernel = list->kernels;
    HASH_CLEAR(hh, list->kernels);
    for (struct graph_kernel *next; kernel; kernel = next) {
        next = kernel->hh.next;
        memory_put(kernel, sizeof *kernel);
    }
    memory_put(list, sizeof *list);
}

void graph_end(struct model *model, uintptr_t graph, bool is_exec) {
    struct graphs *graphs = model->graphs;
    struct graph_kernels *list = find(model, graph);
    if (!list)
        return;
    HASH_DELETE(hh, graphs->live, list);
    if (is_exec) {
        list->ended_at = progress_tick(&launches_of(model)->progress);
        DL_APPEND(graphs->ended, list);
        if (++graphs->ended_count <= MAX_ENDED_EXECS)
            return;
        graphs->ended_count--;
        list = graphs->ended;
        DL_DELETE(graphs->ended, list);
    }
    discard(list);
}

static bool may_have_run(const struct graph_kernels *list, const struct launch_record *launch) {
    return list && list->handle == launch->exec && list->began_at <= RELAXED_LOAD(launch->stamp) &&
           (!list->ended_at || list->ended_at > RELAXED_LOAD(launch->first_stamp));
}

const struct graph_kernels *graph_next_launched(struct model *model,
                                                const struct launch_record *launch,
                                                const struct graph_kernels *previous) {
    if (!model->graphs || (previous && !previous->ended_at))
        return NULL;
    const struct graph_kernels *list = previous ? previous->next : model->graphs->ended;
    while (list && !may_have_run(list, launch))
        list = list->next;
    list = list ? list : find(model, launch->exec);
    return may_have_run(list, launch) ? list : NULL;
}
