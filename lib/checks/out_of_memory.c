#include "lib/checks/memory_checks.h"
#include "lib/common/sizes.h"
#include "lib/findings/findings.h"
#include "lib/model/contexts.h"
#include "lib/model/holdings_summary.h"
#include "lib/model/shadow_stack.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    MAX_HOLDERS = 4,
    MAX_LIBRARIES = 5,
    SMALL_SHARE = 50 /* a holder with less than a fiftieth of the largest's is left out */
};

struct account {
    const struct shortage *shortage;
    int64_t own;
    struct share libraries[MAX_LIBRARIES];
    size_t library_count;
};

/* What neither this process nor a neighbour allocated, or UNKNOWN. */
static int64_t unseen(const struct account *account) {
    const struct shortage *shortage = account->shortage;
    int64_t bytes = shortage->total - shortage->free - account->own - shortage->neighbours_bytes;
    return shortage->total < 0 || bytes < 0 ? UNKNOWN : bytes;
}

static void add_holders(struct finding *finding, struct model *model, unsigned place) {
    struct share shares[MAX_HOLDERS];
    size_t count = holdings_shares(model, place, share_by_line, false, shares, MAX_HOLDERS);
    for (size_t i = 0; i < count && i < MAX_HOLDERS; i++) {
        const struct holder *holder = shares[i].largest;
        if (!holder->event.call || shares[i].bytes < shares[0].bytes / SMALL_SHARE)
            continue;
        finding_add_event(finding, "allocated", &holder->event, NULL);
        finding_detail(finding, "%s holds %s from here, in %" PRId64 " allocation%s",
                       holder->library, size_text(shares[i].bytes).text, shares[i].count,
                       shares[i].count == 1 ? "" : "s");
        finding_event_field(finding, "\"bytes\":%" PRId64 ",\"count\":%" PRId64 ",\"holder\":%s",
                            shares[i].bytes, shares[i].count, finding_quote(holder->library));
    }
}

static void add_neighbour_name(struct text *text, const struct neighbour *who) {
    if (who->rank >= 0)
        text_format(text, "rank %d (pid %d)", who->rank, who->pid);
    else
        text_format(text, "process %d", who->pid);
    if (who->other_run)
        text_add(text, " of another run");
}

static void add_remarks(struct finding *finding, const struct account *account) {
    const struct shortage *shortage = account->shortage;
    char buffer[512];
    struct text text = text_in(buffer, sizeof buffer);
    for (size_t i = 0; i < account->library_count && i < MAX_LIBRARIES; i++)
        text_format(&text, "%s %s %s", i ? "," : ":", account->libraries[i].largest->library,
                    size_text(account->libraries[i].bytes).text);
    if (account->own)
        finding_remark(finding, "this process holds %s%s", size_text(account->own).text, buffer);
    int64_t rest = shortage->neighbours_bytes;
    for (unsigned i = 0; i < shortage->neighbour_count && i < MAX_NEIGHBOURS; i++) {
        const struct neighbour *who = &shortage->neighbours[i];
        text = text_in(buffer, sizeof buffer);
        add_neighbour_name(&text, who);
        text_format(&text, " holds %s on the same GPU", size_text(who->bytes).text);
        if (*who->library)
            text_format(&text, ": %s %s", who->library, size_text(who->library_bytes).text);
        finding_remark(finding, "%s", buffer);
        rest -= who->bytes;
    }
    if (shortage->neighbour_count > MAX_NEIGHBOURS)
        finding_remark(finding, "%u more processes hold %s there",
                       shortage->neighbour_count - MAX_NEIGHBOURS, size_text(rest).text);
    if (unseen(account) > 0)
        finding_remark(finding,
                       "%s more is in use: by the driver, for contexts, kernels and graphs, or by "
                       "processes that ctxsan does not see",
                       size_text(unseen(account)).text);
}

static void add_amount(struct text *text, const char *key, int64_t amount) {
    text_format(text, amount < 0 ? "\"%s\":null," : "\"%s\":%" PRId64 ",", key, amount);
}

static void add_fields(struct finding *finding, const struct account *account) {
    const struct shortage *shortage = account->shortage;
    char buffer[1024];
    struct text text = text_in(buffer, sizeof buffer);
    add_amount(&text, "device", shortage->place < MAX_DEVICES ? shortage->place : UNKNOWN);
    add_amount(&text, "asked", shortage->asked);
    add_amount(&text, "free", shortage->free);
    add_amount(&text, "total", shortage->total);
    add_amount(&text, "held", account->own);
    text_add(&text, "\"other_processes\":[");
    for (unsigned i = 0; i < shortage->neighbour_count && i < MAX_NEIGHBOURS; i++) {
        text_add(&text, i ? ",{" : "{");
        add_amount(&text, "pid", shortage->neighbours[i].pid);
        add_amount(&text, "rank", shortage->neighbours[i].rank);
        add_amount(&text, "bytes", shortage->neighbours[i].bytes);
        text_format(&text, "\"other_run\":%s}",
                    shortage->neighbours[i].other_run ? "true" : "false");
    }
    finding_field(finding, "\"memory\":{%s]}", buffer);
}

static void describe_want(struct text *text, const struct shortage *shortage) {
    if (shortage->asked >= 0)
        text_format(text, " could not get %s", size_text(shortage->asked).text);
    else
        text_add(text, " ran out of memory");
    if (shortage->place == PLACE_PINNED || shortage->place == PLACE_MANAGED)
        text_add(text,
                 shortage->place == PLACE_PINNED ? " of pinned host memory" : " of managed memory");
    else if (shortage->place != UNKNOWN)
        text_format(text, " on GPU %d", shortage->place);
    if (shortage->total >= 0)
        text_format(text, ", where %s of %s was free", size_text(shortage->free).text,
                    size_text(shortage->total).text);
}

/* Names the largest holder, and returns the help that goes with it. */
static const char *describe_cause(struct text *text, const struct account *account) {
    const struct shortage *shortage = account->shortage;
    const struct neighbour *neighbour = &shortage->neighbours[0];
    if (shortage->place == UNKNOWN) {
        text_add(text, "; ctxsan cannot tell on which GPU");
        return "`ctxsan report --notes` lists what this process held on each GPU";
    }
    if (shortage->total >= 0 && shortage->asked > shortage->total)
        return "that is more than the whole GPU has: check how the size is computed";
    if (unseen(account) > account->own + shortage->neighbours_bytes) {
        text_format(text, "; ctxsan cannot tell who holds %s", size_text(unseen(account)).text);
        return "nvidia-smi lists the other processes on this GPU";
    }
    if (neighbour->bytes > account->own) {
        text_add(text, "; ");
        add_neighbour_name(text, neighbour);
        text_format(text, " holds %s", size_text(neighbour->bytes).text);
        return "give each process a GPU of its own, or a share of this one that leaves room";
    }
    if (!account->library_count) {
        text_add(text, "; ctxsan saw no allocation there");
        return "the memory is the driver's own or another program's; for a GPU, nvidia-smi lists "
               "its processes";
    }
    const struct share *largest = &account->libraries[0];
    text_format(text, "; %s holds %s", largest->largest->library, size_text(largest->bytes).text);
    if (largest->largest->now->kind == MEMORY_POOL_SPARE)
        return "lower the pools' release threshold, or trim them with cudaMemPoolTrimTo";
    return "free some of what is held, or ask for less. A framework keeps what it frees until its "
           "cache is emptied, and no other library can use that";
}

void report_out_of_memory(struct model *model, struct thread *thread,
                          const struct failure *failure) {
    struct account account = {.shortage = &thread->status.shortage};
    unsigned place = (unsigned)account.shortage->place;
    struct finding finding;
    if (!finding_open(&finding, model, CHECK_OUT_OF_MEMORY, SEVERITY_NOTE,
                      (uint64_t)place << 32 | failure->event.stack))
        return;
    account.library_count =
        holdings_shares(model, place, share_by_library, false, account.libraries, MAX_LIBRARIES);
    account.own = account.library_count ? model->holdings->places[place]->now->bytes : 0;
    finding_add_event(&finding, "failed", &failure->event,
                      failure->arguments ? context_of_slot(model, thread_top(thread)) : NULL);
    add_holders(&finding, model, place);
    add_remarks(&finding, &account);
    add_fields(&finding, &account);
    char message[sizeof finding.message];
    struct text text = text_in(message, sizeof message);
    describe_want(&text, account.shortage);
    const char *help = describe_cause(&text, &account);
    finding_close(&finding, help, "%s%s", failure->event.call, message);
}
