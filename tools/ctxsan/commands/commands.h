/* Each takes the arguments from its own name on, and returns the exit status. */
#pragma once

#include "tools/ctxsan/commands/flags.h"

int command_run(int count, char **arguments);
int command_report(int count, char **arguments);
int command_status(int count, char **arguments);
int command_explain(int count, char **arguments);
int command_doctor(int count, char **arguments);

/* `report --follow`. */
int follow(const struct request *request);

/* Prints the help of the command called `name` and returns STATUS_CLEAN. */
int print_help(const char *name);

void print_overview(FILE *file);
