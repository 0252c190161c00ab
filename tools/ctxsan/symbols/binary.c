/* Finding the file that a process really ran. */
#include "tools/ctxsan/symbols/binary.h"

#include "tools/ctxsan/util/files.h"
#include "tools/ctxsan/util/unicode.h"

#include <elfutils/libdwelf.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

static bool has_build_id(int fd, const char *wanted) {
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
    const void *bytes;
    ssize_t length = elf ? dwelf_elf_gnu_build_id(elf, &bytes) : 0;
    char *found = pool_alloc(length > 0 ? 2 * (size_t)length + 1 : 1);
    for (ssize_t i = 0; i < length; i++)
        snprintf(found + 2 * i, 3, "%02x", ((const unsigned char *)bytes)[i]);
    elf_end(elf);
    return !strcasecmp(found, wanted);
}

static int open_if_same(const struct binary *binary, const char *path) {
    struct stat status;
    int fd = open_regular(path, &status);
    if (fd < 0)
        return -1;
    if (binary->build_id ? has_build_id(fd, binary->build_id)
                         : status.st_size == binary->size && status.st_mtime == binary->mtime)
        return fd;
    close(fd);
    return -1;
}

static const char *build_id_path(const char *folder, const char *build_id) {
    if (!folder || !build_id || !build_id[0] || !build_id[1])
        return NULL;
    return pool_format("%s/.build-id/%.2s/%s.debug", folder, build_id, build_id + 2);
}

static void end_session(void *session) {
    dwfl_end(session);
}

static Dwfl_Module *load(const char *path, int fd) {
    static const Dwfl_Callbacks callbacks = {.find_debuginfo = dwfl_standard_find_debuginfo,
                                             .section_address = dwfl_offline_section_address};
    /* With this set, libdw would send build IDs to a server and wait for it. */
    unsetenv("DEBUGINFOD_URLS");
    Dwfl *session = dwfl_begin(&callbacks);
    pool_on_release(end_session, session);
    Dwfl_Module *module = session ? dwfl_report_elf(session, path, path, fd, 0, true) : NULL;
    if (module)
        dwfl_report_end(session, NULL, NULL);
    else
        close(fd);
    return module;
}

void binary_open(struct binary *binary, const char *debug_dir) {
    if (binary->state != BINARY_UNOPENED)
        return;
    const char *path = unicode_to_path(binary->path);
    const char *candidates[] = {
        build_id_path(debug_dir, binary->build_id),
        debug_dir ? pool_format("%s/%s.debug", debug_dir, path_base(path)) : NULL,
        debug_dir ? pool_format("%s/%s", debug_dir, path_base(path)) : NULL,
        path,
        build_id_path("/usr/lib/debug", binary->build_id),
    };
    for (size_t i = 0; i < COUNT_OF(candidates) && !binary->module; i++) {
        int fd = candidates[i] ? open_if_same(binary, candidates[i]) : -1;
        if (fd >= 0)
            binary->module = load(candidates[i], fd);
    }
    binary->state = binary->module       ? BINARY_OPEN
                    : access(path, R_OK) ? BINARY_MISSING
                                         : BINARY_REBUILT;
}
