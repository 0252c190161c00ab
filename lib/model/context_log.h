/* The records of a context's life. Those of a busy stack's contexts are held back (busy.h), and the
 * ones that end meanwhile are only counted. */
#pragma once

#include "lib/model/busy.h"

/* The contexts of one kind that one stack has opened on one GPU. */
struct opener {
    UT_hash_handle hh;
    uint64_t key;
    struct pace pace;
    struct context *held_back; /* and alive */
    uint64_t alive;
    uint32_t example; /* one that is in the log */
    bool logged_work;
    uint64_t unlisted, logged_unlisted; /* have ended, and are not in the log */
    int64_t unlisted_cost;
    uint64_t forgotten; /* have ended, and have left the model */
    int64_t forgotten_cost;
};

/* Counts a context that the program has just opened, and decides whether it is held back. */
void context_count_opening(struct model *model, struct context *context);

/* Logs the context, held back or not, unless it is NULL or logged already. */
void context_log(struct model *model, struct context *context, enum log_priority priority);

/* Each logs what has just happened to the context, unless that is held back. */
void context_log_identity(struct model *model, struct context *context);
void context_log_work(struct model *model, struct context *context);
void context_log_end(struct model *model, struct context *context);

/* Before an ended context leaves the model. */
void context_count_forgotten(struct context *context);

void contexts_catch_up(struct model *model);
