#include "lib/findings/findings.h"

#include "lib/findings/print.h"
#include "lib/findings/record.h"
#include "lib/findings/suppress.h"

enum {
    MAX_STORIES = 8192,
    MAX_MINOR_STORIES = 2048, /* of notes, and of excused ones: they must not crowd out an error */
    MAX_STORIES_OF_FOLD = 32,
    MAX_LABELLED_STORIES_OF_FOLD = 512, /* each may be a test that should fail */
    MAX_PRINTED = 50,
    REPEATS_LOGGED = 100
};

/* The findings of one fold that have the same stacks and labels. */
struct story {
    UT_hash_handle hh;
    uint64_t key;
    uint32_t id;
    bool logged;
    uint64_t count, logged_count;
};

struct fold {
    UT_hash_handle hh;
    uint64_t key;
    uint32_t first_id;
    struct tally {
        unsigned stories;
        struct story *latest;
    } told, excused;
};

struct findings {
    struct fold *folds;
    struct story *stories, *by_id[MAX_STORIES + 1];
    unsigned notes, excused;
    const struct failure *failure;
    bool only_notes;
};

static struct findings *findings_of(struct model *model) {
    if (!model->findings)
        model->findings = memory_get(sizeof *model->findings);
    return model->findings;
}

void findings_attend_to(struct model *model, const struct failure *failure, bool only_notes) {
    if (!findings_of(model))
        return;
    model->findings->failure = failure;
    model->findings->only_notes = only_notes;
}

static void log_count(struct model *model, struct story *story) {
    if (!story->logged || story->count == story->logged_count)
        return;
    log_begin(&model->log, LOG_FINDING, "repeat");
    log_number(&model->log, "finding", story->id);
    log_number(&model->log, "count", (int64_t)story->count);
    log_end(&model->log);
    story->logged_count = story->count;
}

void findings_flush(struct model *model) {
    for (struct story *story = model->findings ? model->findings->stories : NULL; story;
         story = story->hh.next)
        log_count(model, story);
}

static void tell_thread(struct model *model, const struct story *story) {
    struct thread *thread = model->host.this_thread();
    if (thread) {
        thread->findings++;
        thread->last_finding = story && story->logged ? story->id : 0;
    }
}

static void repeat(struct model *model, struct story *story) {
    story->count++;
    /* In a log that is filling up, the room is better spent on new findings. */
    bool early = story->count <= REPEATS_LOGGED && model->log.size < model->log.limit / 4;
    if (early || (story->count >= story->logged_count + story->logged_count / 4 &&
                  model->log.size < model->log.limit / 2))
        log_count(model, story);
    tell_thread(model, story);
}

void finding_repeat(struct model *model, uint32_t id) {
    struct story *story = model->findings && id <= MAX_STORIES ? model->findings->by_id[id] : NULL;
    if (story)
        repeat(model, story);
    else
        tell_thread(model, NULL);
}

bool finding_open(struct finding *finding, struct model *model, enum check check,
                  enum severity severity, uint64_t key) {
    const struct failure *failure = findings_of(model) ? model->findings->failure : NULL;
    if (failure && model->findings->only_notes)
        severity = SEVERITY_NOTE;
    key = hash_mix(hash_mix(check, (uint64_t)severity << 8), key);
    severity = options_severity(model->options, check, severity);
    if (severity == SEVERITY_OFF) {
        tell_thread(model, NULL);
        return false;
    }
    *finding = (struct finding){
        .model = model, .key = key, .check = check, .severity = severity, .failure = failure};
    finding_begin(finding);
    return true;
}

/* Each test that meets a fault needs its own story. A note that nobody expects and that explains no
 * failure concerns no test, and may come with every request. */
static bool labels_matter(const struct finding *finding) {
    return finding->event_count &&
           (finding->severity > SEVERITY_NOTE || finding->failure || finding_is_ignored(finding));
}

static uint64_t story_key(const struct finding *finding) {
    uint64_t key = hash_mix(finding->key, finding_is_ignored(finding));
    for (unsigned i = 0; i < finding->event_count; i++)
        key = hash_mix(key, finding->events[i].event.stack);
    if (labels_matter(finding))
        key = hash_mix(hash_mix(key, finding->events[0].event.label),
                       finding->events[finding->cause].event.label);
    return key;
}

static struct fold *fold_of(struct findings *findings, uint64_t key, bool may_add) {
    struct fold *fold;
    HASH_FIND(hh, findings->folds, &key, sizeof key, fold);
    if (fold || !may_add || !(fold = memory_get(sizeof *fold)))
        return fold;
    fold->key = key;
    HASH_ADD(hh, findings->folds, key, sizeof key, fold);
    if (HASH_HOLDS(hh, fold))
        return fold;
    memory_put(fold, sizeof *fold);
    return NULL;
}

static unsigned most_stories(const struct finding *finding, bool excused) {
    bool labelled = labels_matter(finding) &&
                    (finding->events[0].event.label || finding->events[finding->cause].event.label);
    return labelled || excused ? MAX_LABELLED_STORIES_OF_FOLD : MAX_STORIES_OF_FOLD;
}

/* `told` counts the like stories of its fold. Minor ones leave half of their room to new folds. */
static bool has_room(const struct findings *findings, const struct finding *finding, bool excused,
                     unsigned told) {
    const struct log *log = &finding->model->log;
    if (HASH_COUNT(findings->stories) >= MAX_STORIES || told >= most_stories(finding, excused))
        return false;
    if (!excused && finding->severity > SEVERITY_NOTE)
        return true;
    unsigned kept = excused ? findings->excused : findings->notes;
    if (told)
        return kept < MAX_MINOR_STORIES / 2 && log->size < log->limit / 4;
    return kept < MAX_MINOR_STORIES && (!excused || log->size < log->limit / 2);
}

static struct story *add_story(struct findings *findings, uint64_t key) {
    struct story *story = memory_get(sizeof *story);
    if (!story)
        return NULL;
    *story = (struct story){
        .key = key, .id = HASH_COUNT(findings->stories) + 1, .count = 1, .logged_count = 1};
    HASH_ADD(hh, findings->stories, key, sizeof key, story);
    if (!HASH_HOLDS(hh, story)) {
        memory_put(story, sizeof *story);
        return NULL;
    }
    return findings->by_id[story->id] = story;
}

static void note_cited(const struct finding *finding) {
    struct thread *thread = finding->model->host.this_thread();
    if (!thread)
        return;
    struct cited *cited = &thread->cited;
    _Static_assert(sizeof cited->contexts == MAX_CITED * sizeof *cited->contexts, "room for all");
    *cited = (struct cited){.context_count = finding->context_count,
                            .resource_count = finding->resource_count,
                            .before_the_end = finding->check == CHECK_DESTROY_WHILE_CURRENT};
    for (unsigned i = 0; i < finding->context_count; i++)
        cited->contexts[i] = finding->contexts[i]->id;
    for (unsigned i = 0; i < finding->resource_count; i++)
        cited->resources[i] = finding->resources[i]->handle;
}

static void announce(const struct finding *finding) {
    struct model *model = finding->model;
    enum verbosity verbosity = model->options->verbosity;
    model->found[finding->severity]++;
    if (verbosity != VERBOSITY_QUIET &&
        (finding->severity > SEVERITY_NOTE || verbosity == VERBOSITY_NOTES)) {
        if (++model->printed <= MAX_PRINTED)
            finding_print(finding);
        else if (model->printed == MAX_PRINTED + 1)
            model->log.sink.say("ctxsan: further findings go to the log only\n");
    }
    if (finding->severity == SEVERITY_ERROR) {
        note_cited(finding);
        model->host.on_error();
    }
}

/* A note or an excused finding that is dropped hides no fault. */
static void drop(const struct finding *finding, bool excused) {
    struct model *model = finding->model;
    tell_thread(model, NULL);
    if (excused || finding->severity == SEVERITY_NOTE)
        return;
    model->found[finding->severity]++;
    log_lose(&model->log, LOG_FINDING, "there is no room for more distinct findings", 1);
}

static void publish(const struct finding *finding, struct fold *fold, struct story *story,
                    bool excused) {
    struct model *model = finding->model;
    if (!checks[finding->check].derived)
        story->logged =
            finding_log(finding, story->id, fold->first_id ? fold->first_id : story->id);
    if (story->logged && !fold->first_id)
        fold->first_id = story->id;
    tell_thread(model, story);
    if (excused) {
        fold->excused = (struct tally){fold->excused.stories + 1, story};
        model->findings->excused++;
        model->suppressed++;
        return;
    }
    fold->told.latest = story;
    model->findings->notes += finding->severity == SEVERITY_NOTE;
    model->stories += finding->severity > SEVERITY_NOTE;
    if (!fold->told.stories++)
        announce(finding);
}

void finding_close(struct finding *finding, const char *help, const char *format, ...) {
    struct findings *findings = finding->model->findings;
    uint64_t key = story_key(finding);
    struct story *story = NULL;
    if (findings)
        HASH_FIND(hh, findings->stories, &key, sizeof key, story);
    if (story) {
        repeat(finding->model, story);
        return;
    }
    bool excused = finding_is_ignored(finding) || finding_is_suppressed(finding);
    struct fold *fold =
        findings ? fold_of(findings, finding->key, has_room(findings, finding, excused, 0)) : NULL;
    struct tally like = !fold ? (struct tally){0} : excused ? fold->excused : fold->told;
    if (!fold || !has_room(findings, finding, excused, like.stories) ||
        !(story = add_story(findings, key))) {
        if (like.latest)
            repeat(finding->model, like.latest);
        else
            drop(finding, excused);
        return;
    }
    struct text message = text_in(finding->message, sizeof finding->message);
    va_list arguments;
    va_start(arguments, format);
    text_vformat(&message, format, arguments);
    va_end(arguments);
    finding->help = help;
    publish(finding, fold, story, excused);
}
