/* One executable, shared library, kernel, object file or debug file, whatever its container.
 *
 * The reader of each container (containers/) fills this from the headers alone, and nothing else
 * asks where it came from. Every address in this folder is one that the file itself uses, before
 * any loader moves it. Everything is borrowed from the binary and lives until it is closed; many
 * threads may read it at once. */
#ifndef PGO_BINARY_MODEL_H
#define PGO_BINARY_MODEL_H

#include "base/alloc.h"
#include "base/arena.h"
#include "binary/file.h"

typedef enum pgo_binary_format {
    PGO_BINARY_ELF,
    PGO_BINARY_COFF,
    PGO_BINARY_MACH_O,
    PGO_BINARY_WASM,
} pgo_binary_format;

typedef enum pgo_machine {
    PGO_MACHINE_OTHER, /* its sections can be read, but not its instructions */
    PGO_MACHINE_X86,
    PGO_MACHINE_X86_64,
    PGO_MACHINE_AARCH64,
} pgo_machine;

/* What a loader maps: a PT_LOAD header, with nothing rounded to a page, a segment of Mach-O, or a
 * section of a PE image (whose `offset` is its distance from the image base, which is what Windows
 * traces report). */
typedef struct pgo_segment {
    uint64_t address, offset, file_size, memory_size;
    bool is_executable;
} pgo_segment;

/* In wasm, a custom section or a data segment. */
typedef struct pgo_section {
    pgo_str name;
    uint64_t address, size;
    uint64_t alignment; /* in a relocatable file; 0 for none */
    pgo_str stored;     /* its bytes in the file, which may be compressed; empty if it has none */
    bool is_loaded, is_code, is_compressed;
    uint32_t type, link, info; /* as in an ELF section header; else 0 */
    uint32_t relocations; /* not 0 if its bytes need patching; the container knows what it means */
} pgo_section;

typedef struct pgo_symbol {
    uint64_t address, size; /* only ELF has sizes */
    pgo_str name;           /* without the underscore that Mach-O puts first */
    uint32_t section;       /* an index into the binary's sections */
    bool is_function;
    bool is_local; /* only ELF tells */
} pgo_symbol;

typedef PGO_VEC(pgo_symbol) pgo_symbols;

/* A relocatable file has no addresses, so pgo_binary_open lays it out. For ELF it does so as Linux
 * lays out a module: from this address, the code that stays resident, then the other sections. Its
 * one segment is that code, at offset 0. References from its code and debug information are
 * resolved to match. */
enum { PGO_MODULE_BASE = 0x100000 };

typedef struct pgo_binary {
    const char *path; /* for messages; "ARCHIVE(MEMBER)" for a member of an archive */
    pgo_str file;     /* its own bytes, from which its offsets count */
    pgo_binary_file *source;
    const struct pgo_container *container;
    pgo_binary_format format;
    pgo_machine machine;
    const char *architecture; /* see architecture.h; NULL if we have no name for it */
    bool is_64_bit, is_big_endian, is_relocatable;
    bool is_position_independent; /* ET_DYN, or Mach-O's like */
    uint64_t image_base;          /* of a PE image or of Mach-O; else 0 */
    pgo_str build_id;             /* raw bytes; empty if there is none */
    pgo_segment *segments;        /* in the file's order */
    pgo_section *sections;        /* likewise, so ELF's numbers index it */
    size_t segment_count, section_count;

    /* Tables of COFF and Mach-O that are in no section. Only their readers use these. */
    struct {
        uint64_t symbols_offset, symbol_count, symbol_size, names_offset, names_size;
        uint64_t fixups_offset, fixups_size;
    } tables;
    pgo_arena arena;
} pgo_binary;

/* The first section of that name; NULL if there is none. */
const pgo_section *pgo_binary_section(const pgo_binary *binary, const char *name);

/* The stored bytes from `address` to the end of its loaded section; empty if it is in none. */
pgo_str pgo_binary_data(const pgo_binary *binary, uint64_t address);

/* The same, of code only. */
pgo_str pgo_binary_code(const pgo_binary *binary, uint64_t address);

/* Puts the file's name before a failure that arose in reading it. Returns whether there is none. */
bool pgo_binary_blame(const pgo_binary *binary, pgo_failure *err);

/* The same, for a file that is no single binary. */
bool pgo_binary_blame_path(const char *path, pgo_failure *err);

static inline bool pgo_binary_is_unchanged(const pgo_binary *binary, pgo_failure *err)
{
    return pgo_binary_file_is_unchanged(binary->source, err);
}

static inline void pgo_binary_evict(const pgo_binary *binary, pgo_str part)
{
    pgo_binary_file_evict(binary->source, part);
}

#endif
