/* A binary's functions by address. libdw would scan every symbol for each address, and PyTorch has
 * half a million: even to sort them takes longer than the rest of a report. So they are only
 * chained by the stretch of addresses that they start in. */
#pragma once

#include <elfutils/libdwfl.h>
#include <stdint.h>

struct symbol_index *symbol_index_new(Dwfl_Module *module);

/* The name of the function that holds this address, or NULL. */
const char *symbol_index_find(const struct symbol_index *index, uint64_t address);
