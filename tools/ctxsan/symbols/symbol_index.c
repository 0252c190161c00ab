#include "tools/ctxsan/symbols/symbol_index.h"

#include "tools/ctxsan/util/pool.h"

#include <string.h>

struct symbol {
    uint64_t start, end;
    const char *name;
    const struct symbol *next; /* in its stretch, and earlier in the symbol table */
};

struct symbol_index {
    uint64_t lowest, highest, stretch_size;
    const struct symbol **stretches;
};

static size_t stretch_of(const struct symbol_index *index, uint64_t address) {
    return ((address < index->highest ? address : index->highest) - index->lowest) /
           index->stretch_size;
}

struct symbol_index *symbol_index_new(Dwfl_Module *module) {
    struct symbol_index *index = pool_alloc(sizeof *index);
    int total = dwfl_module_getsymtab(module);
    struct symbol *symbols = pool_resize(NULL, (total > 0 ? (size_t)total : 1) * sizeof *symbols);
    size_t count = 0;
    index->lowest = UINT64_MAX;
    for (int i = 0; i < total; i++) {
        GElf_Sym symbol;
        GElf_Addr start;
        const char *name = dwfl_module_getsym_info(module, i, &symbol, &start, NULL, NULL, NULL);
        if (!name || !symbol.st_name || !symbol.st_size || GELF_ST_TYPE(symbol.st_info) != STT_FUNC)
            continue;
        symbols[count++] = (struct symbol){start, start + symbol.st_size, name, NULL};
        index->lowest = start < index->lowest ? start : index->lowest;
        index->highest = start > index->highest ? start : index->highest;
    }
    if (!count)
        return index;
    size_t stretch_count = count / 4 + 2;
    index->stretch_size = (index->highest - index->lowest) / stretch_count + 1;
    index->stretches = pool_alloc(stretch_count * sizeof *index->stretches);
    for (struct symbol *symbol = symbols; symbol < symbols + count; symbol++) {
        const struct symbol **stretch = &index->stretches[stretch_of(index, symbol->start)];
        symbol->next = *stretch;
        *stretch = symbol;
    }
    return index;
}

/* Among aliases, the one with the fewest leading underscores wins. */
static bool is_better(const struct symbol *symbol, const struct symbol *best) {
    return !best || symbol->start > best->start ||
           (symbol->start == best->start && strspn(symbol->name, "_") < strspn(best->name, "_"));
}

const char *symbol_index_find(const struct symbol_index *index, uint64_t address) {
    if (!index->stretches || address < index->lowest)
        return NULL;
    const struct symbol *best = NULL;
    for (size_t i = stretch_of(index, address) + 1; !best && i--;)
        for (const struct symbol *symbol = index->stretches[i]; symbol; symbol = symbol->next)
            if (symbol->start <= address && is_better(symbol, best))
                best = symbol;
    return best && address < best->end ? best->name : NULL;
}
