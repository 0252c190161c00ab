/* From an address to functions, files and lines. */
#include "tools/ctxsan/symbols/binary.h"

#include "tools/ctxsan/symbols/symbol_index.h"
#include "tools/ctxsan/util/files.h"
#include "tools/ctxsan/util/map.h"

#include <dwarf.h>
#include <string.h>

enum {
    MAX_SCOPES = 128
};

/* The functions around an address, outermost first. */
struct scopes {
    Dwarf_Die dies[MAX_SCOPES];
    int count;
};

/* A compilation unit. Its functions are indexed when an address first falls in it. */
struct unit {
    Dwarf_Die die;
    struct range_index functions;
    bool indexed;
};

static int compare_starts(const void *left, const void *right) {
    const struct address_range *a = left, *b = right;
    return COMPARE(a->start, b->start);
}

/* libdw would rely on .debug_aranges, which clang and Go do not write. */
static void index_units(struct binary *binary) {
    for (Dwarf_Die *die = NULL; (die = dwfl_module_nextcu(binary->module, die, &binary->bias));) {
        struct unit *unit = pool_alloc(sizeof *unit);
        unit->die = *die;
        Dwarf_Addr base, start, end;
        for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;)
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

/* dwarf_getscopes would walk the unit for each address, and skips namespaces, where Rust and clang
 * put functions. A lambda's code is described inside a function that does not cover it. */
static void index_functions(struct range_index *index, Dwarf_Die *parent, int depth) {
    Dwarf_Die die;
    if (depth == MAX_SCOPES || dwarf_child(parent, &die))
        return;
    do {
        Dwarf_Addr base, start, end;
        Dwarf_Die *kept = NULL;
        for (ptrdiff_t at = 0; dwarf_tag(&die) == DW_TAG_subprogram &&
                               (at = dwarf_ranges(&die, at, &base, &start, &end)) > 0;) {
            if (!kept)
                kept = memcpy(pool_alloc(sizeof die), &die, sizeof die);
            if (start && start < end)
                ARRAY_ADD(*index, (struct address_range){start, end, kept});
        }
        index_functions(index, &die, depth + 1);
    } while (!dwarf_siblingof(&die, &die));
}

static const Dwarf_Die *find_function(struct unit *unit, Dwarf_Addr address) {
    if (!unit->indexed) {
        /* With -gsplit-dwarf the functions are described in a unit in another file. */
        Dwarf_Die split = {0};
        uint8_t type;
        bool is_split = !dwarf_cu_info(unit->die.cu, NULL, &type, NULL, &split, NULL, NULL, NULL) &&
                        type == DW_UT_skeleton && split.addr;
        index_functions(&unit->functions, is_split ? &split : &unit->die, 0);
        ARRAY_SORT(unit->functions, compare_starts);
        unit->indexed = true;
    }
    return range_owner(&unit->functions, address);
}

static void find_inlined(Dwarf_Die *parent, Dwarf_Addr address, int depth, struct scopes *scopes) {
    Dwarf_Die die;
    if (depth == MAX_SCOPES || dwarf_child(parent, &die))
        return;
    do {
        bool inlined = dwarf_tag(&die) == DW_TAG_inlined_subroutine;
        if ((inlined || dwarf_tag(&die) == DW_TAG_lexical_block) &&
            dwarf_haspc(&die, address) > 0) {
            if (inlined)
                scopes->dies[scopes->count++] = die;
            find_inlined(&die, address, depth + 1, scopes);
            return;
        }
    } while (!dwarf_siblingof(&die, &die));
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

static void read_debug_info(struct frame *frame, struct unit *own, Dwarf_Addr address) {
    Dwarf_Die unit = own->die;
    const struct frame bare = *frame;
    Dwarf_Line *row = dwarf_getsrc_die(&unit, address);
    int line;
    if (row && !dwarf_lineno(row, &line))
        place_frame(frame, &unit, dwarf_linesrc(row, NULL, NULL), line);

    const Dwarf_Die *outermost = find_function(own, address);
    if (!outermost)
        return;
    struct scopes scopes = {{*outermost}, 1};
    find_inlined(&scopes.dies[0], address, 1, &scopes);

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
    if (!binary->symbols) {
        binary->symbols = symbol_index_new(binary->module);
        index_units(binary);
    }
    /* A return address may already belong to the next line, or the next function. */
    uint64_t address = frame->offset - 1;
    frame->symbol = symbol_index_find(binary->symbols, address);
    if (frame->symbol)
        frame->function = readable_name(frame->symbol);
    struct unit *unit = (struct unit *)range_owner(&binary->units, address - binary->bias);
    if (unit)
        read_debug_info(frame, unit, address - binary->bias);
}
