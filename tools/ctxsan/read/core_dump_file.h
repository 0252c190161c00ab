/* The container of a GPU core dump: an ELF file whose sections are tables, or plain bytes, and form
 * a tree. A section belongs to row `sh_info` of the table `sh_link`.
 *
 *   device -+- context -- module -- image
 *           +- grid -- parameters
 *           +- SM -- block -- warp -- thread
 *
 * NVIDIA's cudacoredump.h describes it. Nothing in the file is trusted. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Section types, counted from SHT_LOUSER. */
enum dump_kind {
    DUMP_IMAGE = 7,
    DUMP_SMS = 11,
    DUMP_GRIDS = 12,
    DUMP_BLOCKS = 13,
    DUMP_WARPS = 14,
    DUMP_THREADS = 15,
    DUMP_PARAMETERS = 18,
    DUMP_ABOUT = 22
};

/* Section 0 is none. */
struct dump_row {
    size_t section, index;
};

struct dump_file;

/* Returns NULL, and why in `*problem`, a phrase that follows the file's name. */
struct dump_file *dump_open(const char *path, const char **problem);
void dump_close(struct dump_file *file);

/* The first section of this kind after `section`, or 0. */
size_t dump_next_section(struct dump_file *file, enum dump_kind kind, size_t section);

/* Steps to the next row in any table of this kind; a zeroed row starts at the first. */
bool dump_next(struct dump_file *file, enum dump_kind kind, struct dump_row *row);

/* Copies a row, if it is of this kind. Rows grow with the driver's version, and fields that the
 * file lacks are left zero. */
bool dump_read(struct dump_file *file, enum dump_kind kind, struct dump_row row, void *fields,
               size_t size);

/* The row that this one's section belongs to, and the section of a kind that belongs to a row. */
struct dump_row dump_parent(struct dump_file *file, struct dump_row row);
size_t dump_child(struct dump_file *file, struct dump_row row, enum dump_kind kind);

/* Valid until the file is closed. NULL if the section is empty or cannot be read. */
const void *dump_bytes(struct dump_file *file, size_t section, size_t *size);
