/* The programs and libraries that logs name, and what their symbols and debug info say. */
#pragma once

#include "lib/common/origin.h"
#include "tools/ctxsan/symbols/names.h"
#include "tools/ctxsan/util/pool.h"

#include <elfutils/libdwfl.h>
#include <stdint.h>

enum binary_state {
    BINARY_UNOPENED,
    BINARY_OPEN,
    BINARY_MISSING,
    BINARY_REBUILT
};

struct address_range {
    uint64_t start, end;
    const void *owner;
};

struct range_index {
    struct address_range *items;
    size_t count;
};

struct binary {
    /* From the log. */
    const char *path, *build_id;
    int64_t size, mtime;

    const char *library;
    enum origin origin;
    enum binary_state state;
    bool reported; /* the report has said what is wrong with it */
    Dwfl_Module *module;
    Dwarf_Addr bias;
    struct symbol_index *symbols;
    struct range_index units;
};

/* A place in the code. One return address gives several where calls were inlined. */
struct frame {
    const char *function;  /* demangled */
    const char *symbol;    /* as in the symbol table */
    const char *file;      /* as the debug info or Python gives it */
    const char *path;      /* the same, made absolute */
    struct binary *binary; /* NULL for Python, and for code in no file */
    const char *library;
    uint64_t offset;
    int line; /* 0: not known */
    bool python, inlined;
    enum origin origin;
    const struct frame *caller; /* the function that this one was inlined into */
};

/* Opens the very file that ran, or its debug file, and sets `state`. `debug_dir` may be NULL. */
void binary_open(struct binary *binary, const char *debug_dir);

/* Fills in `frame`, which has its binary and offset, and adds its chain of callers. */
void binary_symbolise(struct frame *frame);
