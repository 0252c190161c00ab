/* Finds the process's Python interpreter, and tells which one it is. */
#include "shim/host/loaded_symbols.h"
#include "shim/unwind/python_internal.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    FINAL_RELEASE = 0xf,
    MAX_DISCOVERIES = 32
};

/* Only builds made for debugging export these, and their objects may be laid out differently. */
static const char *const debug_build_symbols[] = {"_Py_NegativeRefcount",
                                                  "PyModule_Create2TraceRefs"};

/* Each discovery gets a slot of its own, never rewritten, so that threads race without a lock. */
static struct python_interpreter discoveries[MAX_DISCOVERIES];
static atomic_uint discovery_count;
static const struct python_interpreter *_Atomic current;
static _Atomic uint64_t searched_epoch; /* the loader's state that `current` is known to fit */

const struct python_interpreter *python_interpreter(void) {
    return atomic_load_explicit(&current, memory_order_acquire);
}

/* "3.10.4 (main, …" as PY_VERSION_HEX; an alpha or beta gets level 0. */
static unsigned long parse_version(const char *text) {
    unsigned long version = 0;
    char *rest = NULL;
    for (int shift = 24; shift >= 8; shift -= 8) {
        version |= (strtoul(text, &rest, 10) & 0xff) << shift;
        text = rest + (*rest == '.');
    }
    return *rest == 'a' || *rest == 'b' ? version : version | FINAL_RELEASE << 4;
}

/* An extension may bring a second libpython. 3.11 added Py_Version and dropped PyFrame_BlockSetup,
 * so beside an older release the number may be the other copy's. Every copy has the text. */
static unsigned long read_version(void) {
    const unsigned long *number = symbol_find("Py_Version");
    if (number && !symbol_find("PyFrame_BlockSetup"))
        return *number;
    const char *(*describe)(void) = symbol_find("Py_GetVersion");
    return describe ? parse_version(describe()) : 0;
}

static bool is_debug_build(void) {
    for (size_t i = 0; i < sizeof debug_build_symbols / sizeof *debug_build_symbols; i++)
        if (symbol_find(debug_build_symbols[i]))
            return true;
    return false;
}

static void identify_cpython(struct python_interpreter *python) {
    unsigned long version = read_version();
    snprintf(python->info.version, sizeof python->info.version, "%lu.%lu.%lu",
             (version >> 24) & 0xff, (version >> 16) & 0xff, (version >> 8) & 0xff);
    python->runtime = symbol_find("_PyRuntime");
    python->info.supported = python->runtime && !is_debug_build() &&
                             python_layout_init(&python->layout, version, python->runtime);
}

/* The loader lists a library before it has relocated it, and until then a call into it crashes.
 * This variable is set as the interpreter starts, which is safely later. */
static bool has_started(void) {
    const char *const *encoding = symbol_find("Py_FileSystemDefaultEncoding");
    return !encoding || __atomic_load_n(encoding, __ATOMIC_RELAXED);
}

static void publish(const struct python_interpreter *found) {
    if (python_interpreter() || atomic_load(&discovery_count) >= MAX_DISCOVERIES)
        return;
    unsigned slot = atomic_fetch_add(&discovery_count, 1);
    if (slot >= MAX_DISCOVERIES)
        return;
    discoveries[slot] = *found;
    const struct python_interpreter *none = NULL;
    atomic_compare_exchange_strong(&current, &none, &discoveries[slot]);
}

/* Brings `current` up to date; false if the answer may change with no library being loaded. */
static bool search(void) {
    const struct python_interpreter *known = python_interpreter();
    void *cpython = symbol_find("PyGILState_GetThisThreadState");
    const void *address = cpython ? cpython : symbol_find("PyPy_GetVersion");
    if (known && known->info.address == address)
        return true;
    if (known)
        atomic_compare_exchange_strong(&current, &known, NULL);
    if (!address)
        return true;

    struct python_interpreter found = {.info = {.version = "PyPy", .address = address},
                                       .this_thread_state = cpython,
                                       .permanent = symbol_is_permanent(address)};
    if (cpython && !found.permanent && !has_started())
        return false;
    if (cpython)
        identify_cpython(&found);
    publish(&found);
    return true;
}

const struct python_info *python_find(void) {
    static const struct python_info no_interpreter;
    const struct python_interpreter *python = python_interpreter();
    if (python && python->permanent)
        return &python->info;

    uint64_t epoch = symbol_epoch();
    if (epoch != atomic_load(&searched_epoch) && search())
        atomic_store(&searched_epoch, epoch);
    python = python_interpreter();
    return python ? &python->info : &no_interpreter;
}
