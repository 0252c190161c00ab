#include "tools/ctxsan/read/core_dump_file.h"

#include "tools/ctxsan/util/files.h"
#include "tools/ctxsan/util/pool.h"

#include <errno.h>
#include <gelf.h>
#include <string.h>
#include <unistd.h>

enum {
    SMALLEST_ROW = 8
};

struct dump_file {
    int fd;
    Elf *elf;
    size_t section_count;
    uint64_t size;
};

static GElf_Shdr header_of(struct dump_file *file, size_t section) {
    GElf_Shdr header;
    Elf_Scn *found = section ? elf_getscn(file->elf, section) : NULL;
    return found && gelf_getshdr(found, &header) ? header : (GElf_Shdr){0};
}

static bool is_kind(const GElf_Shdr *header, enum dump_kind kind) {
    return header->sh_type == SHT_LOUSER + (GElf_Word)kind;
}

static size_t row_count(const GElf_Shdr *header) {
    return header->sh_entsize < SMALLEST_ROW ? 0 : header->sh_size / header->sh_entsize;
}

static const char *find_problem(struct dump_file *file) {
    const char *const cut_short = "is cut short: the process ended, or the disk filled, before the "
                                  "driver had written it all";
    GElf_Ehdr header;
    if (file->size < sizeof header)
        return cut_short;
    if (!file->elf || !gelf_getehdr(file->elf, &header) || header.e_type != ET_CORE ||
        header.e_machine != EM_CUDA || header.e_ident[EI_CLASS] != ELFCLASS64 ||
        header.e_ident[EI_DATA] != ELFDATA2LSB)
        return "is not a GPU core dump";
    if (elf_getshdrnum(file->elf, &file->section_count) || !file->section_count)
        return cut_short;
    /* Sections that overlap would let a small file take any time and memory. */
    uint64_t total = 0;
    for (size_t i = 1; i < file->section_count; i++) {
        GElf_Shdr section = header_of(file, i);
        if (section.sh_offset > file->size || section.sh_size > file->size - section.sh_offset)
            return cut_short;
        if ((total += section.sh_size) > file->size)
            return "is damaged";
    }
    return NULL;
}

struct dump_file *dump_open(const char *path, const char **problem) {
    struct stat status;
    struct dump_file *file = pool_alloc(sizeof *file);
    errno = 0;
    file->fd = open_regular(path, &status);
    if (file->fd < 0) {
        *problem = errno == ENOENT ? "is missing; the driver gives some up, so try again"
                   : errno         ? pool_format("cannot be read: %s", strerror(errno))
                                   : "is not a regular file";
        return NULL;
    }
    file->size = (uint64_t)status.st_size;
    elf_version(EV_CURRENT);
    /* Not mapped: a driver may still be writing it. */
    file->elf = elf_begin(file->fd, ELF_C_READ, NULL);
    *problem = find_problem(file);
    if (!*problem)
        return file;
    dump_close(file);
    return NULL;
}

void dump_close(struct dump_file *file) {
    elf_end(file->elf);
    close(file->fd);
}

size_t dump_next_section(struct dump_file *file, enum dump_kind kind, size_t section) {
    while (++section < file->section_count) {
        GElf_Shdr header = header_of(file, section);
        if (is_kind(&header, kind))
            return section;
    }
    return 0;
}

bool dump_next(struct dump_file *file, enum dump_kind kind, struct dump_row *row) {
    for (row->index++; row->section < file->section_count; row->section++, row->index = 0) {
        GElf_Shdr header = header_of(file, row->section);
        if (is_kind(&header, kind) && row->index < row_count(&header))
            return true;
    }
    return false;
}

bool dump_read(struct dump_file *file, enum dump_kind kind, struct dump_row row, void *fields,
               size_t size) {
    GElf_Shdr header = header_of(file, row.section);
    memset(fields, 0, size);
    if (!is_kind(&header, kind) || row.index >= row_count(&header))
        return false;
    size_t length;
    const char *bytes = dump_bytes(file, row.section, &length);
    if (!bytes || length != header.sh_size)
        return false;
    memcpy(fields, bytes + row.index * header.sh_entsize,
           size < header.sh_entsize ? size : header.sh_entsize);
    return true;
}

struct dump_row dump_parent(struct dump_file *file, struct dump_row row) {
    GElf_Shdr header = header_of(file, row.section);
    return (struct dump_row){header.sh_link, header.sh_info};
}

size_t dump_child(struct dump_file *file, struct dump_row row, enum dump_kind kind) {
    for (size_t i = 1; row.section && i < file->section_count; i++) {
        GElf_Shdr header = header_of(file, i);
        if (is_kind(&header, kind) && header.sh_link == row.section && header.sh_info == row.index)
            return i;
    }
    return 0;
}

const void *dump_bytes(struct dump_file *file, size_t section, size_t *size) {
    Elf_Data *data = section ? elf_rawdata(elf_getscn(file->elf, section), NULL) : NULL;
    *size = data && data->d_buf ? data->d_size : 0;
    return *size ? data->d_buf : NULL;
}
