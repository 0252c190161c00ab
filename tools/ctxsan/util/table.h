/* A text table with aligned columns. Its first row is the heading. */
#pragma once

#include "tools/ctxsan/util/pool.h"
#include "tools/ctxsan/util/printer.h"

enum {
    MAX_COLUMNS = 12
};

struct table_row {
    const char *cells[MAX_COLUMNS];
};

struct table {
    ARRAY(struct table_row) rows;
};

/* A column whose heading is NULL is left out. */
#define TABLE_ROW(table, ...) ARRAY_ADD((table)->rows, (struct table_row){{__VA_ARGS__}})

void table_print(const struct table *table, const struct printer *out);
