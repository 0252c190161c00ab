#include "tools/ctxsan/symbols/kernel_image.h"

#include "tools/ctxsan/util/files.h"
#include "tools/ctxsan/util/map.h"

#include <string.h>

enum {
    MAX_INLINED = 64
};

struct kernel_image {
    void *bytes;
    Elf *elf;
    Dwarf *dwarf;
    struct range_index functions;
};

/* A row of a line table, and the first row of its sequence. */
struct line_row {
    Dwarf_Lines *lines;
    size_t index, first;
};

static void index_functions(struct kernel_image *image) {
    GElf_Shdr header;
    Elf_Scn *section = NULL;
    while ((section = elf_nextscn(image->elf, section)))
        if (gelf_getshdr(section, &header) && header.sh_type == SHT_SYMTAB)
            break;
    Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;
    GElf_Sym symbol;
    for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
        const char *name = elf_strptr(image->elf, header.sh_link, symbol.st_name);
        if (name && *name && symbol.st_value && GELF_ST_TYPE(symbol.st_info) == STT_FUNC)
            ARRAY_ADD(
                image->functions,
                (struct address_range){symbol.st_value, symbol.st_value + symbol.st_size, name});
    }
}

struct kernel_image *kernel_image_open(const void *bytes, size_t size) {
    struct kernel_image *image = pool_alloc(sizeof *image);
    image->bytes = memcpy(pool_resize(NULL, size), bytes, size);
    elf_version(EV_CURRENT);
    image->elf = elf_memory(image->bytes, size);
    if (elf_kind(image->elf) != ELF_K_ELF) {
        kernel_image_close(image);
        return NULL;
    }
    index_functions(image);
    image->dwarf = dwarf_begin_elf(image->elf, DWARF_C_READ, NULL);
    return image;
}

void kernel_image_close(struct kernel_image *image) {
    if (!image)
        return;
    dwarf_end(image->dwarf);
    elf_end(image->elf);
    pool_free(image->functions.items);
    pool_free(image->bytes);
}

const char *kernel_image_kernel(struct kernel_image *image, uint64_t entry) {
    for (size_t i = 0; i < image->functions.count; i++)
        if (image->functions.items[i].start == entry)
            return intern(image->functions.items[i].owner);
    return NULL;
}

/* A kernel's own copy of a function lies inside the kernel, and is named "$kernel$function". */
static const char *function_at(const struct kernel_image *image, uint64_t address) {
    const struct address_range *best = NULL;
    for (size_t i = 0; i < image->functions.count; i++) {
        const struct address_range *range = &image->functions.items[i];
        if (range->start <= address && address < range->end &&
            (!best || range->start > best->start))
            best = range;
    }
    const char *name = best ? best->owner : NULL;
    return name && *name == '$' && strrchr(name, '$')[1] ? strrchr(name, '$') + 1 : name;
}

/* The last of several rows for one address is the innermost inlined call. */
static bool search_table(struct line_row *row, size_t count, uint64_t address) {
    bool in_sequence = false;
    for (size_t i = 0; i < count; i++) {
        Dwarf_Line *line = dwarf_onesrcline(row->lines, i);
        Dwarf_Addr start;
        bool ends;
        if (dwarf_lineaddr(line, &start) || dwarf_lineendsequence(line, &ends))
            return false;
        if (start > address)
            return in_sequence;
        if (!in_sequence)
            row->first = i;
        row->index = i;
        in_sequence = !ends;
    }
    return false;
}

/* With -lineinfo alone there are line tables but no units. */
static bool find_row(struct kernel_image *image, uint64_t address, struct line_row *row) {
    Dwarf_CU *unit = NULL;
    size_t count;
    for (Dwarf_Off offset = 0, next;
         image->dwarf &&
         !dwarf_next_lines(image->dwarf, offset, &next, &unit, NULL, NULL, &row->lines, &count) &&
         next > offset;
         offset = next)
        if (search_table(row, count, address))
            return true;
    return false;
}

/* An inlined row gives the number of its caller's row. NVIDIA counts that from the start of the
 * sequence, and libdw from the start of the table. */
static bool step_to_caller(struct line_row *row) {
    Dwarf_Line *context = dwarf_linecontext(row->lines, dwarf_onesrcline(row->lines, row->index));
    for (size_t i = 0; context && row->first + i < row->index; i++) {
        if (dwarf_onesrcline(row->lines, i) == context) {
            row->index = row->first + i;
            return true;
        }
    }
    return false;
}

static void place_frame(struct frame *frame, Dwarf_Line *line) {
    const char *file = dwarf_linesrc(line, NULL, NULL);
    if (!file || dwarf_lineno(line, &frame->line) || frame->line <= 0) {
        frame->line = 0;
        return;
    }
    frame->file = intern(file);
    frame->path = intern(path_join(NULL, file));
}

const struct frame *kernel_image_frame(struct kernel_image *image, uint64_t address) {
    const char *symbol = intern(function_at(image, address));
    if (!symbol)
        return NULL;
    const struct frame bare = {.symbol = symbol, .function = readable_name(symbol)};
    struct frame *innermost = pool_alloc(sizeof *innermost), *frame = innermost;
    *frame = bare;
    struct line_row row;
    if (!find_row(image, address, &row))
        return frame;
    for (int depth = 0;; depth++) {
        Dwarf_Line *line = dwarf_onesrcline(row.lines, row.index);
        place_frame(frame, line);
        if (depth == MAX_INLINED || !step_to_caller(&row))
            return innermost;
        const char *name = dwarf_linefunctionname(image->dwarf, line);
        struct frame *caller = pool_alloc(sizeof *caller);
        *caller = bare;
        frame->function = name ? readable_name(name) : NULL;
        frame->inlined = true;
        frame->caller = caller;
        frame = caller;
    }
}
