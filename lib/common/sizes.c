#include "lib/common/sizes.h"

#include <inttypes.h>
#include <stdio.h>

/* In whole numbers, since the program may have a locale with a decimal comma. */
struct size_text size_text(int64_t bytes) {
    static const char *const units[] = {"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    struct size_text size;
    if (bytes < 1024) {
        snprintf(size.text, sizeof size.text, "%d byte%s", bytes < 0 ? 0 : (int)bytes,
                 bytes == 1 ? "" : "s");
        return size;
    }
    unsigned unit = 0;
    for (; bytes >= 1024 * 1024 - 512; unit++)
        bytes /= 1024;
    int tenths = (int)((bytes * 10 + 512) / 1024);
    if (unit >= 2 || (tenths < 100 && tenths % 10))
        snprintf(size.text, sizeof size.text, "%d.%d %s", tenths / 10, tenths % 10, units[unit]);
    else
        snprintf(size.text, sizeof size.text, "%d %s", (int)((bytes + 512) / 1024), units[unit]);
    return size;
}
