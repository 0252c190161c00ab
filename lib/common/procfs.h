/* What /proc says of this machine and of a process's ancestors. Nothing here allocates. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

enum {
    BOOT_ID_SIZE = 37
};

/* The same for all processes of one kernel, whatever their containers; empty if unknown. */
void procfs_boot_id(char id[BOOT_ID_SIZE]);

/* This process's words, each ended by a NUL and cut to fit. Returns their length in all. */
size_t procfs_own_command(char *words, size_t size);

struct ancestor {
    pid_t pid, parent;
    unsigned long long start; /* in ticks since boot; with the PID, it names a process for good */
};

/* False if there is no such process. */
bool procfs_describe(pid_t pid, struct ancestor *process);

/* The first of the unbroken line of processes, ending with this one, that began with `entry`
 * (NAME=VALUE) in their environment. */
bool procfs_first_with(const char *entry, struct ancestor *first);

/* Copies the word that follows `flag` among the first words of a process's command line. */
bool procfs_argument(pid_t pid, const char *flag, char *value, size_t size);
