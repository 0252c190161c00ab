/* From an address to functions, files and lines. */
#include "tools/ctxsan/symbols/binary.h"

#include "tools/ctxsan/util/files.h"
#include "tools/ctxsan/util/map.h"

#include <dwarf.h>
#include <libiberty/demangle.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_SCOPES = 128
};

/* The functions around an address, outermost first. */
struct scopes {
    Dwarf_Die dies[MAX_SCOPES];
    int count;
};

/* Among aliases the last wins: the one with the fewest leading underscores. */
static int compare_symbols(const void *left, const void *right) {
    const struct address_range *a = left, *b = right;
    if (a->start != b->start)
        return COMPARE(a->start, b->start);
    return COMPARE(strspn(b->owner, "_"), strspn(a->owner, "_"));
}

static int compare_starts(const void *left, const void *right) {
    const struct address_range *a = left, *b = right;
    return COMPARE(a->start, b->start);
}

/* libdw would scan every symbol for each address, and PyTorch has half a million. */
static void index_symbols(struct binary *binary) {
    int count = dwfl_module_getsymtab(binary->module);
    for (int i = 0; i < count; i++) {
        GElf_Sym symbol;
        GElf_Addr start;
        const char *name =
            dwfl_module_getsym_info(binary->module, i, &symbol, &start, NULL, NULL, NULL);
        if (name && *name && symbol.st_size && GELF_ST_TYPE(symbol.st_info) == STT_FUNC)
            ARRAY_ADD(binary->symbols, (struct address_range){start, start + symbol.st_size, name});
    }
    ARRAY_SORT(binary->symbols, compare_symbols);
}

/* libdw would rely on .debug_aranges, which clang and Go do not write. */
static void index_units(struct binary *binary) {
    for (Dwarf_Die *unit = NULL;
         (unit = dwfl_module_nextcu(binary->module, unit, &binary->bias));) {
        Dwarf_Addr base, start, end;
        for (ptrdiff_t at = 0; (at = dwarf_ranges(unit, at, &base, &start, &end)) > 0;)
            if (start && start < end) /* code that the linker dropped is left at 0 */
                ARRAY_ADD(binary->units, (struct address_range){start, end, unit});
    }
    ARRAY_SORT(binary->units, compare_starts);
}

static const void *range_owner(const struct range_index *index, uint64_t address) {
    size_t low = 0, high = index->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (index->items[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low && address < index->items[low - 1].end ? index->items[low - 1].owner : NULL;
}

const char *readable_name(const char *symbol) {
    static const char *const suffixes[] = {"@",           ".cold",      ".part.", ".isra.",
                                           ".constprop.", ".lto_priv.", ".llvm."};
    char *name = pool_format("%s", symbol);
    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        char *suffix = strstr(name, suffixes[i]);
        if (suffix && suffix > name)
            *suffix = '\0';
    }
    char *demangled = cplus_demangle(name, DMGL_AUTO | DMGL_ANSI);
    const char *readable = intern(demangled ? demangled : name);
    free(demangled);
    return readable;
}

/* dwarf_getscopes skips namespaces, where Rust and clang put functions. A lambda's code is
 * described inside a function that does not cover it; only `everywhere` finds that. */
static bool find_scopes(Dwarf_Die *parent, Dwarf_Addr address, bool everywhere, int depth,
                        struct scopes *scopes) {
    Dwarf_Die die;
    if (depth == MAX_SCOPES || dwarf_child(parent, &die))
        return false;
    do {
        int tag = dwarf_tag(&die);
        bool is_function = tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine;
        if ((is_function || tag == DW_TAG_lexical_block) && dwarf_haspc(&die, address) > 0) {
            if (is_function)
                scopes->dies[scopes->count++] = die;
            find_scopes(&die, address, false, depth + 1, scopes);
            return true;
        }
        if ((everywhere || tag == DW_TAG_namespace || tag == DW_TAG_module) &&
            find_scopes(&die, address, everywhere, depth + 1, scopes))
            return true;
    } while (!dwarf_siblingof(&die, &die));
    return false;
}

static const char *text_attribute(Dwarf_Die *die, unsigned name) {
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static bool number_attribute(Dwarf_Die *die, unsigned name, Dwarf_Word *number) {
    Dwarf_Attribute attribute;
    return !dwarf_formudata(dwarf_attr(die, name, &attribute), number);
}

static void name_frame(struct frame *frame, Dwarf_Die *function) {
    const char *name = text_attribute(function, DW_AT_linkage_name);
    /* gcc gives a static C++ function no linkage name, but its symbol has the scope. */
    if (!name && !frame->inlined && frame->symbol && starts_with(frame->symbol, "_Z"))
        return;
    if (!name)
        name = text_attribute(function, DW_AT_name);
    if (name)
        frame->function = readable_name(name);
}

static void place_frame(struct frame *frame, Dwarf_Die *unit, const char *file, int line) {
    frame->file = intern(file);
    frame->path = file ? intern(path_join(text_attribute(unit, DW_AT_comp_dir), file)) : NULL;
    frame->line = file && line > 0 ? line : 0;
}

static void place_caller(struct frame *caller, Dwarf_Die *unit, Dwarf_Die *inlined) {
    Dwarf_Word file, line;
    Dwarf_Files *files;
    Dwarf_Die own_unit;
    if (number_attribute(inlined, DW_AT_call_file, &file) &&
        number_attribute(inlined, DW_AT_call_line, &line) &&
        !dwarf_getsrcfiles(dwarf_diecu(inlined, &own_unit, NULL, NULL), &files, NULL))
        place_frame(caller, unit, dwarf_filesrc(files, file, NULL, NULL), (int)line);
}

static void read_debug_info(struct frame *frame, Dwarf_Die unit, Dwarf_Addr address) {
    const struct frame bare = *frame;
    Dwarf_Line *row = dwarf_getsrc_die(&unit, address);
    int line;
    if (row && !dwarf_lineno(row, &line))
        place_frame(frame, &unit, dwarf_linesrc(row, NULL, NULL), line);

    /* With -gsplit-dwarf the functions are described in a unit in another file. */
    Dwarf_Die split = {0}, *root = &unit;
    uint8_t type;
    if (!dwarf_cu_info(unit.cu, NULL, &type, NULL, &split, NULL, NULL, NULL) &&
        type == DW_UT_skeleton && split.addr)
        root = &split;
    struct scopes scopes = {.count = 0};
    if (!find_scopes(root, address, false, 0, &scopes))
        find_scopes(root, address, true, 0, &scopes);

    while (scopes.count--) {
        Dwarf_Die *function = &scopes.dies[scopes.count];
        frame->inlined = scopes.count && dwarf_tag(function) == DW_TAG_inlined_subroutine;
        name_frame(frame, function);
        if (!frame->inlined)
            break;
        struct frame *caller = pool_alloc(sizeof *caller);
        *caller = bare;
        place_caller(caller, &unit, function);
        frame->caller = caller;
        frame = caller;
    }
}

void binary_symbolise(struct frame *frame) {
    struct binary *binary = frame->binary;
    if (binary->state != BINARY_OPEN)
        return;
    if (!binary->symbols.count && !binary->units.count) {
        index_symbols(binary);
        index_units(binary);
    }
    /* A return address may already belong to the next line, or the next function. */
    uint64_t address = frame->offset - 1;
    frame->symbol = range_owner(&binary->symbols, address);
    if (frame->symbol)
        frame->function = readable_name(frame->symbol);
    const Dwarf_Die *unit = range_owner(&binary->units, address - binary->bias);
    if (unit)
        read_debug_info(frame, *unit, address - binary->bias);
}
