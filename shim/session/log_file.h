/* The log's file. Everything here needs the lock. */
#pragma once

#include "lib/log/log.h"

/* At load, and without the lock. Once there are threads, room for the log's descriptor would cost
 * the first CUDA call a wait of some 10 ms. It opens nothing, and sets errno. */
void log_file_make_room(void);

/* On failure it tells the user, leaves a marker, and the log takes no records. */
void log_file_open(struct log *log);
void log_file_give_up(struct log *log, const char *reason);
const char *log_file_write(const char *bytes, size_t count, bool last_word);

const char *log_file_path(void); /* NULL if there is no file */

uint64_t log_file_inode(void);

/* Writes the log's absolute path, with `suffix` in place of ".jsonl", for a file that belongs
 * beside it. False if there is no log or no room. The log's folder is settings.dir. */
bool log_file_sibling(const char *suffix, char *path, size_t size);

/* False in a child made without fork's handlers, as by vfork or clone. */
bool log_file_is_ours(void);

/* In a forked child: lets go of the parent's file. */
void log_file_abandon(void);
