#include "tools/ctxsan/commands/preload.h"

#include "tools/ctxsan/util/files.h"
#include "tools/ctxsan/util/pool.h"
#include "tools/ctxsan/util/printer.h"

#include <errno.h>
#include <gelf.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/xattr.h>
#include <unistd.h>

const char *shim_path(void) {
    char self[PATH_MAX];
    if (!realpath("/proc/self/exe", self)) {
        complain("cannot find this executable through /proc/self/exe: %s", strerror(errno));
        return NULL;
    }
    const char *shim = path_join(self, "../../lib/libctxsan.so");
    if (!access(shim, R_OK))
        return shim;
    complain("%s: %s; keep bin/ and lib/ side by side", shim, strerror(errno));
    return NULL;
}

bool is_preloadable(const char *path) {
    return !strpbrk(path, " :$");
}

static void remove_link(void *path) {
    unlink(path);
    *strrchr(path, '/') = '\0';
    rmdir(path);
}

static const char *link_from_plain_path(const char *shim) {
    const char *temporary = getenv("TMPDIR");
    if (!temporary || *temporary != '/' || !is_preloadable(temporary))
        temporary = "/tmp";
    char *folder = pool_format("%s/ctxsan-XXXXXX", temporary);
    if (mkdtemp(folder)) {
        char *link = pool_format("%s/libctxsan.so", folder);
        pool_on_release(remove_link, link);
        if (!symlink(shim, link))
            return link;
    }
    complain("LD_PRELOAD cannot hold the path %s, and a link in %s failed: %s", shim, temporary,
             strerror(errno));
    return NULL;
}

static void prepend(const char *variable, const char *item) {
    const char *old = getenv(variable);
    setenv(variable, old && *old ? pool_format("%s:%s", item, old) : item, true);
}

bool preload_shim(void) {
    const char *shim = shim_path();
    if (shim && !is_preloadable(shim))
        shim = link_from_plain_path(shim);
    if (!shim)
        return false;
    prepend("LD_PRELOAD", shim);
    /* gcc's AddressSanitizer refuses to start unless it is the first library. */
    prepend("ASAN_OPTIONS", "verify_asan_link_order=0");
    return true;
}

const char *program_path(const char *name) {
    if (strchr(name, '/'))
        return access(name, F_OK) ? NULL : name;
    const char *search = getenv("PATH");
    char *folders = pool_format("%s", search ? search : "/bin:/usr/bin");
    while (folders) {
        const char *path = path_join(strsep(&folders, ":"), name);
        if (!access(path, X_OK))
            return path;
    }
    return NULL;
}

static const char *elf_obstacle(Elf *elf) {
    size_t count;
    if (elf_kind(elf) != ELF_K_ELF || elf_getphdrnum(elf, &count))
        return NULL;
    if (gelf_getclass(elf) != ELFCLASS64)
        return "is a 32-bit program";
    GElf_Phdr segment;
    for (size_t i = 0; i < count; i++)
        if (gelf_getphdr(elf, (int)i, &segment) && segment.p_type == PT_INTERP)
            return NULL;
    return "is statically linked, so LD_PRELOAD has no effect on it";
}

const char *program_obstacle(const char *path) {
    struct stat status;
    if (stat(path, &status))
        return NULL;
    if (((status.st_mode & S_ISUID) && status.st_uid != getuid()) ||
        ((status.st_mode & S_ISGID) && status.st_gid != getgid()))
        return "is setuid or setgid, so the loader ignores LD_PRELOAD";
    if (getuid() && getxattr(path, "security.capability", NULL, 0) > 0)
        return "has file capabilities, so the loader ignores LD_PRELOAD";
    int fd = open_regular(path, &status);
    if (fd < 0)
        return NULL;
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
    const char *obstacle = elf_obstacle(elf);
    elf_end(elf);
    close(fd);
    return obstacle;
}
