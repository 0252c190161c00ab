/* The file is read, not mapped: one that is cut short meanwhile would raise SIGBUS. */
#include "shim/unwind/function_names.h"

#include "shim/unwind/loaded_objects.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MAX_SECTIONS = 256,
    SYMBOLS_AT_ONCE = 1024
};

static Elf64_Shdr sections[MAX_SECTIONS];
static Elf64_Sym symbols[SYMBOLS_AT_ONCE];

static size_t read_at(int descriptor, void *buffer, size_t size, uint64_t offset) {
    ssize_t got = pread(descriptor, buffer, size, (off_t)offset);
    return got > 0 ? (size_t)got : 0;
}

static size_t read_sections(int descriptor) {
    Elf64_Ehdr header;
    if (read_at(descriptor, &header, sizeof header, 0) != sizeof header ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_shentsize != sizeof *sections)
        return 0;
    size_t count = header.e_shnum < MAX_SECTIONS ? header.e_shnum : MAX_SECTIONS;
    return read_at(descriptor, sections, count * sizeof *sections, header.e_shoff) /
           sizeof *sections;
}

static bool is_same_file(int descriptor, size_t count, const struct module *module) {
    struct stat status;
    if (!*module->build_id)
        return !fstat(descriptor, &status) && status.st_size == module->size &&
               status.st_mtime == module->mtime;
    for (size_t i = 0; i < count; i++) {
        char notes[256], build_id[sizeof module->build_id];
        size_t size = sections[i].sh_size < sizeof notes ? sections[i].sh_size : sizeof notes;
        if (sections[i].sh_type == SHT_NOTE &&
            objects_build_id(notes, read_at(descriptor, notes, size, sections[i].sh_offset),
                             sections[i].sh_addralign, build_id))
            return !strcmp(build_id, module->build_id);
    }
    return false;
}

static const Elf64_Sym *search(int descriptor, const Elf64_Shdr *table, uint64_t address) {
    for (uint64_t at = 0, got; at < table->sh_size; at += got) {
        uint64_t left = table->sh_size - at;
        got = read_at(descriptor, symbols, left < sizeof symbols ? left : sizeof symbols,
                      table->sh_offset + at);
        if (!got)
            break;
        for (size_t i = 0; i < got / sizeof *symbols; i++)
            if (ELF64_ST_TYPE(symbols[i].st_info) == STT_FUNC &&
                address - symbols[i].st_value < symbols[i].st_size)
                return &symbols[i];
    }
    return NULL;
}

bool function_name_find(const struct frame *frame, char *name, size_t size) {
    int descriptor = open(frame->module->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return false;
    size_t count = read_sections(descriptor), length = 0;
    const Elf64_Shdr *table = NULL;
    for (size_t i = 0; i < count; i++)
        if (sections[i].sh_type == SHT_SYMTAB || (sections[i].sh_type == SHT_DYNSYM && !table))
            table = &sections[i];
    if (table && table->sh_link < count && is_same_file(descriptor, count, frame->module)) {
        const Elf64_Sym *symbol = search(descriptor, table, frame->offset - 1);
        if (symbol)
            length = read_at(descriptor, name, size - 1,
                             sections[table->sh_link].sh_offset + symbol->st_name);
    }
    close(descriptor);
    name[length] = '\0';
    return *name;
}
