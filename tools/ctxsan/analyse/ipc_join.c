/* `ipc-lifetime` across processes: matches each opening of a handle with its export on the same
 * host, whose clock they share, and compares when each side began and ended. */
#include "lib/common/results.h"
#include "tools/ctxsan/analyse/joins.h"
#include "tools/ctxsan/analyse/story.h"
#include "tools/ctxsan/report/describe.h"
#include "tools/ctxsan/report/ipc_records.h"

static const char KEEP_EXPORTER[] =
    "a handle lasts only as long as its exporter: keep that process alive until the importer says "
    "that it is done, or send a copy of the data";

struct export_key {
    const char *host; /* interned */
    uint64_t digest;
};

/* Several, since the driver uses a handle again once its memory or event is gone. */
struct exports {
    ARRAY(const struct share *) all;
};

static struct exports *exports_of(struct map *map, const struct process *process, uint64_t digest) {
    struct export_key key = {intern(process->host), digest};
    void **slot = map_slot(map, &key, sizeof key);
    if (!*slot)
        *slot = pool_alloc(sizeof(struct exports));
    return *slot;
}

/* Since 1970. Unsigned, so that no times in a damaged log can overflow. */
static uint64_t moment(const struct process *process, int64_t time) {
    return (uint64_t)process->start + (uint64_t)time;
}

static uint64_t began_at(const struct share *share) {
    return moment(share->process, share->begun.time);
}

static bool has_ended(const struct share *share) {
    return share->ended.call && share->ended.time != UNKNOWN && share->ended_by != UNKNOWN;
}

static bool ended_before(const struct share *export, uint64_t time) {
    return has_ended(export) && moment(export->process, export->ended.time) <= time;
}

/* Whether the handle may since have been given to an export that the log lacks. */
static bool may_be_replaced(const struct share *export, uint64_t opened) {
    const struct share *gap = export->process->ipc->before_gap[export->is_event];
    if (!export->forgotten && !ended_before(export, opened))
        return false;
    return !process_is_complete(export->process) ||
           (gap && began_at(gap) <= opened && !export->latest);
}

/* The latest export that came before the opening, if that is certain. */
static const struct share *export_for(struct map *map, const struct process *importer,
                                      uint64_t digest, int64_t opened) {
    const struct exports *exports = exports_of(map, importer, digest);
    const struct share *latest = NULL;
    for (size_t i = 0; opened != UNKNOWN && i < exports->all.count; i++) {
        const struct share *export = exports->all.items[i];
        if (export->process != importer && began_at(export) <= moment(importer, opened) &&
            (!latest || began_at(export) > began_at(latest)))
            latest = export;
    }
    return latest && !may_be_replaced(latest, moment(importer, opened)) ? latest : NULL;
}

static const char *verb(const struct share *export) {
    return export->is_event ? "destroyed" : "freed";
}

static void add_end(struct finding *story, const struct share *export) {
    story_blame(story, story_add_event(story, verb(export), export->process, &export->ended, NULL));
}

static struct finding_event *add_export(struct finding *story, const struct share *export) {
    struct finding_event *added =
        story_add_event(story, "exported", export->process, &export->begun, NULL);
    if (export->size > 0)
        story_detail(added, "%s", describe_size(export->size));
    return added;
}

static void blame_exporter(struct finding *story, const struct share *export) {
    story_blame(story, add_export(story, export));
    story_remark(story, "the exporter, %s, %s", describe_process(export->process),
                 describe_ending(export->process));
}

/* A process that was killed logs no end, and the driver's result must vouch for it. */
static bool exporter_was_gone(const struct share *export, int result, uint64_t opened) {
    const struct process *exporter = export->process;
    if (exporter->ending == ENDING_EXITED)
        return moment(exporter, exporter->last_time) <= opened;
    return exporter->ending != ENDING_RUNNING && result == RESULT_INVALID_HANDLE;
}

static void explain_refusal(struct map *exports, struct finding *story) {
    const struct event open = story->events.items[0].event;
    const struct share *export =
        export_for(exports, story->process, field_hex(story->extra, "ipc_digest"), open.time);
    if (!export)
        return;
    uint64_t opened = moment(story->process, open.time);
    bool ended = ended_before(export, opened);
    if (ended && !export->at_exit) {
        story->severity = SEVERITY_ERROR;
        story->message =
            pool_format("%s was given the handle of %s that its exporter had already %s", open.call,
                        export->is_event ? "an event" : "memory", verb(export));
        story->help = "the exporter must keep it until the importer says that it is done";
        add_end(story, export);
        add_export(story, export);
    } else if (ended || exporter_was_gone(export, story->result, opened)) {
        story->severity = SEVERITY_ERROR;
        story->message =
            pool_format("%s was given a handle whose exporter had already ended", open.call);
        story->help = KEEP_EXPORTER;
        blame_exporter(story, export);
    } else {
        story->message = pool_format(
            "%s refused an IPC handle, and ctxsan saw no end of its export before that", open.call);
        story->help = "check the flags, and that both processes can reach the same GPU";
        add_export(story, export);
    }
}

/* Without a close, it was open for as long as its process is known to have lived. */
static bool was_open_at(const struct share *import, uint64_t time) {
    if (has_ended(import))
        return moment(import->process, import->ended.time) > time;
    return !import->forgotten && (import->process->ending == ENDING_RUNNING ||
                                  moment(import->process, import->process->last_time) > time);
}

/* `after` completes "after its exporter had". */
static struct finding *report_use(struct process *importer, const struct share *import,
                                  const char *after, const char *help) {
    struct finding *story =
        story_new(importer, CHECK_IPC_LIFETIME, SEVERITY_WARNING, help,
                  "%s used %s after its exporter had %s", import->used.call,
                  import->is_event ? "an imported event" : "imported memory", after);
    story_add_event(story, "used", importer, &import->used, NULL);
    return story;
}

static bool used_after(const struct share *import, uint64_t time) {
    return import->used.call && import->used.time != UNKNOWN &&
           moment(import->process, import->used.time) > time;
}

/* The driver may let a handle be opened when its exporter is gone, as it does an event's. */
static void check_exporter_gone(struct process *importer, const struct share *import,
                                const struct share *export) {
    if (!exporter_was_gone(export, RESULT_SUCCESS, began_at(import)))
        return;
    struct finding *story =
        used_after(import, 0)
            ? report_use(importer, import, "ended", KEEP_EXPORTER)
            : story_new(importer, CHECK_IPC_LIFETIME, SEVERITY_NOTE, KEEP_EXPORTER,
                        "%s was given a handle whose exporter had already ended",
                        import->begun.call);
    story_add_event(story, "opened", importer, &import->begun, NULL);
    blame_exporter(story, export);
}

static void check_freed(struct process *importer, const struct share *import,
                        const struct share *export) {
    uint64_t freed = moment(export->process, export->ended_by);
    struct finding *story;
    if (used_after(import, freed))
        story = report_use(importer, import, pool_format("%s it", verb(export)),
                           "what such a use does is undefined, even if it works today: the "
                           "exporter must wait until every importer has closed the handle");
    else if (was_open_at(import, freed))
        story = story_new(
            importer, CHECK_IPC_LIFETIME, SEVERITY_NOTE,
            "no later use was seen; to be safe, have every importer close the handle first",
            "%s was %s %s", export->is_event ? "an exported event" : "exported memory",
            verb(export),
            began_at(import) > freed ? "before another process opened it"
                                     : "while another process had it open");
    else
        return;
    add_end(story, export);
    story_add_event(story, "opened", importer, &import->begun, NULL);
    add_export(story, export);
}

/* The driver keeps what is already open alive when its exporter ends. */
static void check_import(struct map *exports, struct process *importer,
                         const struct share *import) {
    const struct share *export = export_for(exports, importer, import->digest, import->begun.time);
    if (export && has_ended(export) && !export->at_exit)
        check_freed(importer, import, export);
    else if (export)
        check_exporter_gone(importer, import, export);
}

void ipc_join(struct report *report) {
    struct map exports = {0};
    for (size_t p = 0; p < report->processes.count; p++) {
        const struct process *process = report->processes.items[p];
        for (size_t i = 0; process->ipc && i < process->ipc->shares.count; i++) {
            const struct share *share = process->ipc->shares.items[i];
            if (share->imported || share->begun.time == UNKNOWN)
                continue;
            struct exports *same = exports_of(&exports, process, share->digest);
            ARRAY_ADD(same->all, share);
            if (share->before_gap)
                process->ipc->before_gap[share->is_event] = share;
        }
    }
    for (size_t p = 0; p < report->processes.count; p++) {
        struct process *process = report->processes.items[p];
        for (size_t i = 0; i < process->findings.count; i++) {
            struct finding *story = story_at(process, i);
            if (story->check == CHECK_IPC_LIFETIME && story->events.count &&
                field(story->extra, "ipc_digest"))
                explain_refusal(&exports, story);
        }
        for (size_t i = 0; process->ipc && i < process->ipc->shares.count; i++)
            if (process->ipc->shares.items[i]->imported)
                check_import(&exports, process, process->ipc->shares.items[i]);
    }
}
