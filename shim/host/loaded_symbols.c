#include "shim/host/loaded_symbols.h"

#include <link.h>
#include <pthread.h>
#include <stddef.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    VERSION_HIDDEN = 0x8000
};

/* What an object's dynamic section says of its symbols. */
struct tables {
    const Elf64_Dyn *dynamic;
    const Elf64_Sym *symbols;
    const char *strings;
    const uint16_t *versions;
    const uint32_t *gnu_hash, *sysv_hash;
};

static const void *dynamic_pointer(const struct dl_phdr_info *object, const Elf64_Dyn *entry) {
    /* The loader relocates these entries in place, except where they are read-only (the vDSO). */
    Elf64_Addr address = entry->d_un.d_ptr;
    return (const void *)(address < object->dlpi_addr ? address + object->dlpi_addr : address);
}

static bool tables_read(const struct dl_phdr_info *object, struct tables *tables) {
    *tables = (struct tables){0};
    for (unsigned i = 0; i < object->dlpi_phnum; i++)
        if (object->dlpi_phdr[i].p_type == PT_DYNAMIC)
            tables->dynamic = (const Elf64_Dyn *)(object->dlpi_addr + object->dlpi_phdr[i].p_vaddr);

    for (const Elf64_Dyn *entry = tables->dynamic; entry && entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag == DT_SYMTAB)
            tables->symbols = dynamic_pointer(object, entry);
        else if (entry->d_tag == DT_STRTAB)
            tables->strings = dynamic_pointer(object, entry);
        else if (entry->d_tag == DT_VERSYM)
            tables->versions = dynamic_pointer(object, entry);
        else if (entry->d_tag == DT_GNU_HASH)
            tables->gnu_hash = dynamic_pointer(object, entry);
        else if (entry->d_tag == DT_HASH)
            tables->sysv_hash = dynamic_pointer(object, entry);
    }
    return tables->symbols && tables->strings;
}

static bool defines(const struct tables *tables, uint32_t index, const char *name) {
    const Elf64_Sym *symbol = &tables->symbols[index];
    unsigned type = ELF64_ST_TYPE(symbol->st_info);
    return symbol->st_shndx != SHN_UNDEF && symbol->st_shndx != SHN_ABS &&
           (type == STT_FUNC || type == STT_OBJECT || type == STT_NOTYPE) &&
           !(tables->versions && (tables->versions[index] & VERSION_HIDDEN)) &&
           strcmp(tables->strings + symbol->st_name, name) == 0;
}

static uint32_t gnu_lookup(const struct tables *tables, const char *name) {
    uint32_t hash = 5381;
    for (const char *letter = name; *letter; letter++)
        hash = hash * 33 + (unsigned char)*letter;

    const uint32_t *header = tables->gnu_hash;
    uint32_t bucket_count = header[0], first_hashed = header[1], filter_words = header[2];
    const uint32_t *buckets = (const uint32_t *)((const Elf64_Addr *)(header + 4) + filter_words);
    const uint32_t *hashes = buckets + bucket_count;
    uint32_t index = bucket_count ? buckets[hash % bucket_count] : STN_UNDEF;
    if (index == STN_UNDEF)
        return STN_UNDEF;
    for (;; index++) {
        /* The low bit is no part of the hash: it marks the end of a chain. */
        uint32_t stored = hashes[index - first_hashed];
        if ((stored | 1) == (hash | 1) && defines(tables, index, name))
            return index;
        if (stored & 1)
            return STN_UNDEF;
    }
}

static uint32_t sysv_lookup(const struct tables *tables, const char *name) {
    uint32_t hash = 0;
    for (const char *letter = name; *letter; letter++) {
        hash = (hash << 4) + (unsigned char)*letter;
        hash = (hash ^ ((hash >> 24) & 0xf0)) & 0x0fffffff;
    }

    uint32_t bucket_count = tables->sysv_hash[0];
    const uint32_t *buckets = tables->sysv_hash + 2, *next = buckets + bucket_count;
    uint32_t index = bucket_count ? buckets[hash % bucket_count] : STN_UNDEF;
    while (index != STN_UNDEF && !defines(tables, index, name))
        index = next[index];
    return index;
}

struct search {
    const char *name;
    void *address;
    size_t size;
};

static int search_object(struct dl_phdr_info *object, size_t size, void *user) {
    (void)size;
    struct search *search = user;
    struct tables tables;
    if (!tables_read(object, &tables))
        return 0;
    uint32_t index = tables.gnu_hash    ? gnu_lookup(&tables, search->name)
                     : tables.sysv_hash ? sysv_lookup(&tables, search->name)
                                        : STN_UNDEF;
    if (index == STN_UNDEF)
        return 0;
    search->address = (void *)(object->dlpi_addr + tables.symbols[index].st_value);
    search->size = tables.symbols[index].st_size;
    return 1;
}

void *symbol_find(const char *name) {
    struct search search = {.name = name};
    dl_iterate_phdr(search_object, &search);
    return search.address;
}

/* glibc has no call for this. Its loader's locks are recursive mutexes somewhere in one structure,
 * and whatever else looks like one that is held only makes us more careful. */
__attribute__((no_sanitize("address", "thread"))) bool symbol_loader_is_busy(void) {
    struct search search = {.name = "_rtld_global"};
    dl_iterate_phdr(search_object, &search);
    for (size_t at = 0; at + sizeof(pthread_mutex_t) <= search.size; at += sizeof(void *)) {
        const volatile pthread_mutex_t *mutex = (void *)((char *)search.address + at);
        if (mutex->__data.__kind == PTHREAD_MUTEX_RECURSIVE && mutex->__data.__count &&
            mutex->__data.__owner > 0 && (unsigned)mutex->__data.__lock - 1 < 2 &&
            !syscall(SYS_tgkill, getpid(), mutex->__data.__owner, 0))
            return true;
    }
    return !search.address;
}

static int read_epoch(struct dl_phdr_info *object, size_t size, void *user) {
    (void)size;
    *(uint64_t *)user += object->dlpi_adds + object->dlpi_subs;
    return 1;
}

uint64_t symbol_epoch(void) {
    uint64_t epoch = 1;
    dl_iterate_phdr(read_epoch, &epoch);
    return epoch;
}

static bool contains(const struct dl_phdr_info *object, uintptr_t address) {
    for (unsigned i = 0; i < object->dlpi_phnum; i++) {
        const Elf64_Phdr *segment = &object->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD &&
            address - (object->dlpi_addr + segment->p_vaddr) < segment->p_memsz)
            return true;
    }
    return false;
}

static const char *file_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static bool needs(const struct tables *tables, const char *path) {
    for (const Elf64_Dyn *entry = tables->dynamic; entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == DT_NEEDED &&
            strcmp(file_name(tables->strings + entry->d_un.d_val), file_name(path)) == 0)
            return true;
    return false;
}

struct placement {
    uintptr_t address;
    unsigned visited;
    struct tables program;
    bool permanent;
};

static int place_in_object(struct dl_phdr_info *object, size_t size, void *user) {
    (void)size;
    struct placement *placement = user;
    bool is_program = placement->visited++ == 0;
    if (is_program && !tables_read(object, &placement->program))
        return 1;
    if (!contains(object, placement->address))
        return 0;
    placement->permanent = is_program || needs(&placement->program, object->dlpi_name);
    return 1;
}

bool symbol_is_permanent(const void *address) {
    struct placement placement = {.address = (uintptr_t)address};
    dl_iterate_phdr(place_in_object, &placement);
    return placement.permanent;
}
