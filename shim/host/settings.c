#include "shim/host/settings.h"

#include "lib/common/environment.h"
#include "lib/common/markers.h"
#include "lib/common/procfs.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define OWN_NAME "auto-" /* marks a run's name as ours, which a launcher's job ID outranks */
#define COUNT(array) (sizeof(array) / sizeof *(array))

struct options settings;
struct startup startup;

/* Not by setenv, which allocates, and which bash replaces with its own. */
static void export(const char *name, const char *value) {
    const char *old = environment_value(name);
    if (!*value || (old && !strcmp(old, value)))
        return;
    size_t count = 0, length = strlen(name) + strlen(value) + 2;
    while (environ && environ[count])
        count++;
    char **copy = mmap(NULL, (count + 2) * sizeof *copy + length, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (copy == MAP_FAILED)
        return;
    char **present = environment_entry(name), *entry = (char *)(copy + count + 2);
    snprintf(entry, length, "%s=%s", name, value);
    if (present) {
        *present = entry;
        return;
    }
    for (size_t i = 0; i < count; i++)
        copy[i] = environ[i];
    copy[count] = entry;
    environ = copy;
}

static void fix_path(enum option_id option, char path[PATH_MAX]) {
    static char whole[PATH_MAX];
    if (*path && *path != '/' && getcwd(whole, sizeof whole)) {
        struct text text = {.data = whole, .length = strlen(whole), .capacity = sizeof whole};
        text_format(&text, "%s%s", text.length > 1 ? "/" : "", path);
        if (!text.full)
            memcpy(path, whole, text.length + 1);
    }
    export(option_table[option].variable, path);
}

static void name_run(void) {
    const struct job *job = &startup.job;
    char *run = settings.run;
    launcher_job(&startup.job);
    export(TASK_VARIABLE, job->inheritance);
    bool made_up = !strncmp(run, OWN_NAME, strlen(OWN_NAME));
    if (*job->name && (!*run || (made_up && job->outranks_ancestors))) {
        memcpy(run, job->name, sizeof job->name);
    } else if (!*run) {
        struct timespec now;
        clock_gettime(CLOCK_REALTIME, &now);
        snprintf(run, sizeof settings.run, OWN_NAME "%lld.%06ld-%d", (long long)now.tv_sec,
                 now.tv_nsec / 1000, (int)getpid());
    }
    export(option_table[OPTION_RUN].variable, run);
}

static void add_words(struct text *text) {
    const char *end = startup.command + startup.command_length;
    for (const char *word = startup.command; word < end; word += strlen(word) + 1) {
        const char *quote = !*word || strpbrk(word, " \t\n") ? "'" : "";
        text_format(text, "%s%s%s%s", word == startup.command ? "" : " ", quote, word, quote);
    }
    if (text->full)
        memcpy(text->data + text->length - strlen("..."), "...", sizeof "...");
}

/* The process that a user starts may leave CUDA to workers, as pytest-xdist does, so it hands
 * them its command as "RUN PID COMMAND". What a wrapper such as env execs takes its place. */
static void keep_command(void) {
    startup.command_length = procfs_own_command(startup.command, sizeof startup.command);

    char buffer[sizeof startup.title], *rest;
    struct text text = text_in(buffer, sizeof buffer);
    text_format(&text, "%016" PRIx64 " ", run_hash(settings.run));
    const char *inherited = environment_value(TITLE_VARIABLE);
    if (inherited && !strncmp(inherited, text.data, text.length) &&
        strtol(inherited + text.length, &rest, 10) != getpid() && *rest) {
        snprintf(startup.title, sizeof startup.title, "%s", rest + 1);
        return;
    }
    text_format(&text, "%d ", (int)getpid());
    add_words(&text);
    export(TITLE_VARIABLE, text.data);
}

static void take_forwarded_options(void) {
    static const char *const prefixes[] = {FORWARDED_PREFIXES};
    if (environment_value(option_table[OPTION_RUN].variable))
        return;
    for (size_t i = 0; i < COUNT(prefixes); i++) {
        for (enum option_id id = 0; id < OPTION_COUNT; id++) {
            const char *variable = option_table[id].variable;
            char name[64];
            snprintf(name, sizeof name, "%s%s", prefixes[i], variable);
            const char *value = environment_value(name);
            if (value && !environment_value(variable))
                export(variable, value);
        }
    }
}

/* Kept from start-up, a line each, since the program and `export` both change the environment. */
static char complaints[16 * OPTION_COMPLAINT_SIZE];

static void keep_complaint(const char *line) {
    size_t used = strlen(complaints);
    if (sizeof complaints - used > OPTION_COMPLAINT_SIZE)
        snprintf(complaints + used, sizeof complaints - used, "%s\n", line);
}

void settings_read(void) {
    take_forwarded_options();
    options_init(&settings);
    options_read(&settings, environ, keep_complaint);
    fix_path(OPTION_DIR, settings.dir);
    fix_path(OPTION_SUPPRESSIONS, settings.suppressions);
    if (strchr(settings.cupti_path, '/'))
        fix_path(OPTION_CUPTI, settings.cupti_path);
    name_run();
    keep_command();
    const char *roll = environment_value(ROLL_VARIABLE);
    snprintf(startup.roll, sizeof startup.roll, "%s", roll ? roll : "");
}

bool settings_are_plain(void) {
    return !settings.trace && !settings.all_stacks;
}

const char *settings_complaints(void) {
    return complaints;
}
