#include "tools/ctxsan/util/table.h"

void table_print(const struct table *table, const struct printer *out) {
    const struct table_row *rows = table->rows.items;
    int widths[MAX_COLUMNS] = {0};
    for (size_t row = 0; row < table->rows.count; row++) {
        for (int column = 0; column < MAX_COLUMNS; column++) {
            const char *cell = rows[row].cells[column];
            int width = cell ? printed_width(cell) : 0;
            if (width > widths[column])
                widths[column] = width;
        }
    }
    for (size_t row = 0; row < table->rows.count; row++) {
        const char *const *cells = rows[row].cells;
        int last = MAX_COLUMNS - 1;
        while (last > 0 && !(rows[0].cells[last] && cells[last] && *cells[last]))
            last--;
        for (int column = 0; column <= last; column++) {
            if (!rows[0].cells[column])
                continue;
            print(out, STYLE_PLAIN, "  ");
            print_padded(out, row ? STYLE_PLAIN : STYLE_DIM, cells[column] ? cells[column] : "",
                         column < last ? widths[column] : 0);
        }
        print_newline(out);
    }
}
