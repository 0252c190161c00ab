#include "shim/unwind/loaded_objects.h"

#include "shim/host/guard.h"

#include <fcntl.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

bool objects_build_id(const char *notes, size_t size, size_t alignment,
                      char hex[2 * MAX_BUILD_ID + 1]) {
    size_t mask = alignment == 8 ? 7 : 3;
    for (size_t at = 0; at + sizeof(ElfW(Nhdr)) <= size;) {
        ElfW(Nhdr) note;
        memcpy(&note, notes + at, sizeof note);
        size_t name = at + sizeof note, value = (name + note.n_namesz + mask) & ~mask;
        if (value + note.n_descsz > size)
            return false;
        if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == 4 &&
            !memcmp(notes + name, "GNU", 4) && note.n_descsz && note.n_descsz <= MAX_BUILD_ID) {
            for (size_t i = 0; i < note.n_descsz; i++) {
                hex[2 * i] = "0123456789abcdef"[(unsigned char)notes[value + i] >> 4];
                hex[2 * i + 1] = "0123456789abcdef"[notes[value + i] & 15];
            }
            hex[2 * (size_t)note.n_descsz] = '\0';
            return true;
        }
        at = (value + note.n_descsz + mask) & ~mask;
    }
    return false;
}

static char *path_in_line(char *line, uintptr_t address) {
    static const char deleted[] = " (deleted)";
    char *rest;
    uintptr_t start = strtoull(line, &rest, 16), end = strtoull(rest + 1, NULL, 16);
    char *path = address >= start && address < end ? strchr(line, '/') : NULL;
    size_t length = path ? strlen(path) : 0;
    if (length > strlen(deleted) && !strcmp(path + length - strlen(deleted), deleted))
        path[length - strlen(deleted)] = '\0';
    return path;
}

/* The loader has no name for the program, and a relative one means nothing after a chdir.
 * The result lasts while the lock is held. */
static const char *mapped_path(uintptr_t address) {
    static char buffer[2 * PATH_MAX];
    const char *path = NULL;
    int descriptor = open("/proc/self/maps", O_RDONLY | O_CLOEXEC);
    size_t kept = 0;
    for (ssize_t got; descriptor >= 0 && !path &&
                      (got = read(descriptor, buffer + kept, sizeof buffer - kept)) > 0;) {
        char *line = buffer, *limit = buffer + kept + got;
        for (char *end; !path && (end = memchr(line, '\n', (size_t)(limit - line)));
             line = end + 1) {
            *end = '\0';
            path = path_in_line(line, address);
        }
        kept = path ? 0 : (size_t)(limit - line);
        memmove(buffer, line, kept);
    }
    if (descriptor >= 0)
        close(descriptor);
    return path;
}

static struct module *module_of(const struct dl_phdr_info *object, uintptr_t address) {
    char build_id[2 * MAX_BUILD_ID + 1] = "";
    for (unsigned i = 0; i < object->dlpi_phnum && !*build_id; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        if (segment->p_type == PT_NOTE)
            objects_build_id((const char *)(object->dlpi_addr + segment->p_vaddr), segment->p_memsz,
                             segment->p_align, build_id);
    }
    const char *name = object->dlpi_name;
    uint64_t key = hash_mix(hash_bytes(name, strlen(name)), hash_bytes(build_id, strlen(build_id)));
    struct module *module = stacks_find_module(model.stacks, key);
    if (module)
        return module;
    const char *path = *name == '/' ? name : mapped_path(address);
    if (!(module = stacks_add_module(model.stacks, key, path ? path : name, false)))
        return NULL;
    struct stat status;
    memcpy(module->build_id, build_id, sizeof build_id);
    if (!stat(module->path, &status)) {
        module->size = status.st_size;
        module->mtime = status.st_mtime;
    }
    return module;
}

struct search {
    void *const *addresses;
    const struct frame **frames;
    unsigned count, found, first_interpreted;
    uintptr_t interpreter;
};

static int search_object(struct dl_phdr_info *object, size_t size, void *user) {
    (void)size;
    struct search *search = user;
    uintptr_t low = UINTPTR_MAX, high = 0;
    for (unsigned i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        uintptr_t start = object->dlpi_addr + segment->p_vaddr, end = start + segment->p_memsz;
        if (segment->p_type == PT_LOAD) {
            low = start < low ? start : low;
            high = end > high ? end : high;
        }
    }
    bool interpreter = search->interpreter >= low && search->interpreter < high;
    struct module *module = NULL;
    for (unsigned i = 0; i < search->count; i++) {
        uintptr_t address = (uintptr_t)search->addresses[i];
        if (address <= low || address > high)
            continue;
        /* The loader's lock keeps the object mapped, and may be held around ours. */
        if (!local.locked) {
            lock();
            module = module_of(object, address - 1);
        }
        if (module && interpreter) {
            module->interpreter = true;
            module->origin = ORIGIN_INTERPRETER;
        }
        if (module)
            search->frames[i] =
                stacks_native_frame(model.stacks, module, address - object->dlpi_addr);
        if (interpreter && i < search->first_interpreted)
            search->first_interpreted = i;
        search->found++;
    }
    if (local.locked)
        unlock();
    return search->found >= search->count;
}

unsigned objects_to_frames(void *const *addresses, unsigned count, const struct frame **frames,
                           const void *interpreter) {
    struct search search = {addresses, frames, count, 0, count, (uintptr_t)interpreter};
    memset(frames, 0, count * sizeof *frames);
    dl_iterate_phdr(search_object, &search);
    if (search.found < count) {
        lock();
        for (unsigned i = 0; i < count; i++)
            if (!frames[i])
                frames[i] = stacks_native_frame(model.stacks, NULL, (uintptr_t)addresses[i]);
        unlock();
    }
    return search.first_interpreted;
}

struct count_by_name {
    const char *prefix;
    char *path;
    size_t size;
    unsigned count;
};

static int count_object(struct dl_phdr_info *object, size_t size, void *user) {
    (void)size;
    struct count_by_name *search = user;
    if (!strncmp(path_base(object->dlpi_name), search->prefix, strlen(search->prefix))) {
        snprintf(search->path, search->size, "%s", object->dlpi_name);
        search->count++;
    }
    return 0;
}

// NOLINTNEXTLINE(readability-non-const-parameter): the callback writes to it
unsigned objects_count_named(const char *prefix, char *path, size_t size) {
    struct count_by_name search = {prefix, path, size, 0};
    dl_iterate_phdr(count_object, &search);
    return search.count;
}
