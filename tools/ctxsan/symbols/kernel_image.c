#include "tools/ctxsan/symbols/kernel_image.h"

#include "tools/ctxsan/symbols/names.h"
#include "tools/ctxsan/util/files.h"
#include "tools/ctxsan/util/map.h"

#include <string.h>

enum {
    MAX_INLINED = 64,
    SYMBOL_IS_KERNEL = 0x10 /* in st_other */
};

struct function {
    const char *name;
    uint64_t start, size;
    bool is_kernel;
};

struct kernel_image {
    void *bytes;
    const char *cwd;
    Elf *elf;
    Dwarf *dwarf;
    ARRAY(struct function) functions;
};

/* A row of a line table, and the first row of its sequence. */
struct line_row {
    Dwarf_Lines *lines;
    size_t index, first;
};

static bool covers(const struct function *function, uint64_t address) {
    return address >= function->start && address - function->start < function->size;
}

/* One that the driver has not yet loaded is at address 0. */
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
            ARRAY_ADD(image->functions, (struct function){name, symbol.st_value, symbol.st_size,
                                                          symbol.st_other & SYMBOL_IS_KERNEL});
    }
}

struct kernel_image *kernel_image_open(const void *bytes, size_t size, const char *cwd) {
    struct kernel_image *image = pool_alloc(sizeof *image);
    image->bytes = memcpy(pool_resize(NULL, size), bytes, size);
    image->cwd = cwd;
    elf_version(EV_CURRENT);
    image->elf = elf_memory(image->bytes, size);
    if (elf_kind(image->elf) != ELF_K_ELF) {
        kernel_image_close(image);
        return NULL;
    }
    index_functions(image);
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

const char *kernel_image_kernel(struct kernel_image *image, uint64_t address) {
    for (size_t i = 0; i < image->functions.count; i++) {
        const struct function *function = &image->functions.items[i];
        if (function->is_kernel && covers(function, address))
            return intern(function->name);
    }
    return NULL;
}

/* A kernel's own copy of a function lies inside the kernel, and is named "$kernel$function". */
static const char *function_at(const struct kernel_image *image, uint64_t address) {
    const struct function *best = NULL;
    for (size_t i = 0; i < image->functions.count; i++) {
        const struct function *function = &image->functions.items[i];
        if (covers(function, address) && (!best || function->start > best->start))
            best = function;
    }
    const char *name = best ? best->name : NULL;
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
    if (!image->dwarf) {
        image->dwarf = dwarf_begin_elf(image->elf, DWARF_C_READ, NULL);
        /* Else libdw would open any file that the image names as its supplement. */
        if (image->dwarf)
            dwarf_setalt(image->dwarf, image->dwarf);
    }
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

static struct binary *gpu_code(int64_t mtime) {
    struct binary *binary = pool_alloc(sizeof *binary);
    *binary = (struct binary){.path = "GPU code", .mtime = mtime};
    return binary;
}

static void place_frame(const struct kernel_image *image, struct frame *frame, Dwarf_Line *line) {
    Dwarf_Word mtime = 0, size = 0;
    const char *file = dwarf_linesrc(line, &mtime, &size);
    if (!file || dwarf_lineno(line, &frame->line) || frame->line <= 0) {
        frame->line = 0;
        return;
    }
    frame->file = intern(file);
    frame->path = intern(path_join(image->cwd, file));
    frame->origin = strstr(file, "/include/") && strstr(file, "cuda") ? ORIGIN_NVIDIA
                                                                      : origin_of_python_file(file);
    /* nvcc notes each source's size and time. One that has changed since is not to be quoted. */
    struct stat status;
    if (size && !stat(frame->path, &status) && (Dwarf_Word)status.st_size != size)
        frame->binary = gpu_code((int64_t)mtime);
}

/* The functions that it was inlined into are its callers. */
static const struct frame *frame_at(struct kernel_image *image, uint64_t address) {
    const char *symbol = intern(function_at(image, address));
    if (!symbol)
        return NULL;
    const struct frame bare = {
        .symbol = symbol, .function = readable_name(symbol), .binary = gpu_code(0)};
    struct frame *innermost = pool_alloc(sizeof *innermost), *frame = innermost;
    *frame = bare;
    struct line_row row;
    if (!find_row(image, address, &row))
        return frame;
    for (int depth = 0;; depth++) {
        Dwarf_Line *line = dwarf_onesrcline(row.lines, row.index);
        place_frame(image, frame, line);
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

static int interest_of(const struct frame *frame) {
    return !frame->line ? 0 : frame->origin == ORIGIN_USER ? 2 : 1;
}

struct stack *kernel_image_stack(struct kernel_image *image, uint64_t address) {
    struct stack *stack = pool_alloc(sizeof *stack);
    for (const struct frame *frame = frame_at(image, address); frame; frame = frame->caller) {
        ARRAY_ADD(stack->entries, (struct stack_entry){frame, frame->origin, VIEW_SHOWN});
        if (!stack->user_frame || interest_of(frame) > interest_of(stack->user_frame))
            stack->user_frame = frame;
    }
    if (!stack->entries.count)
        return NULL;
    stack->site = stack->family_frame = stack->user_frame;
    stack->has_user_frame = true; /* a kernel has no better one further out */
    stack->resolved = true;
    return stack;
}
