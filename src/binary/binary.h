/* An executable, shared library, kernel, module or separate debug file, in ELF or PE/COFF.
 *
 * Opening a mapped file reads only its headers. Every address in this folder is one
 * that the file itself uses, before any loader moves it. Everything is borrowed from the binary
 * and lives until it is closed; many threads may read it at once. All messages name the file. */
#ifndef PGO_BINARY_BINARY_H
#define PGO_BINARY_BINARY_H

#include "base/arena.h"

#include <sys/stat.h>

typedef enum pgo_binary_format { PGO_BINARY_ELF, PGO_BINARY_COFF } pgo_binary_format;

typedef enum pgo_machine {
    PGO_MACHINE_OTHER, /* its sections can be read, but not its instructions */
    PGO_MACHINE_X86,
    PGO_MACHINE_X86_64,
    PGO_MACHINE_AARCH64,
} pgo_machine;

/* What a loader maps: a PT_LOAD header, with nothing rounded to a page, or a section of a PE image
 * (whose `offset` is its distance from the image base, which is what Windows traces report). */
typedef struct pgo_segment {
    uint64_t address, offset, file_size, memory_size;
    bool is_executable;
} pgo_segment;

typedef struct pgo_section {
    pgo_str name;
    uint64_t address, size;
    pgo_str stored; /* its bytes in the file, which may be compressed; empty if it has none */
    bool is_loaded, is_code, is_compressed;
    uint32_t type, link, info; /* as in an ELF section header; 0 in COFF */
    uint32_t relocations;      /* the section that patches it in a relocatable file; else 0 */
} pgo_section;

/* A relocatable file has no addresses, so we lay it out as Linux lays out a module: from this
 * address, the code that stays resident, then the other sections. Its one segment is that code, at
 * offset 0. References from its code and debug information are resolved to match. */
enum { PGO_MODULE_BASE = 0x100000 };

/* Mapping costs only the pages that are read, but raises SIGBUS if the file shrinks. It is for a
 * program that handles that signal, which a library cannot do for its host. */
typedef enum pgo_binary_access { PGO_BINARY_MAPPED, PGO_BINARY_COPIED } pgo_binary_access;

typedef struct pgo_binary {
    const char *path;
    pgo_binary_access access;
    pgo_str file;
    void *copy;         /* the memory that holds `file`, unless it is mapped */
    struct stat status; /* when it was opened */
    pgo_binary_format format;
    pgo_machine machine;
    bool is_64_bit, is_big_endian, is_relocatable;
    bool is_position_independent; /* ET_DYN */
    uint64_t image_base;          /* of a PE image; else 0 */
    pgo_str build_id;             /* raw bytes; empty if there is none */
    pgo_segment *segments;        /* in the file's order */
    pgo_section *sections;        /* likewise, so ELF's numbers index it */
    size_t segment_count, section_count;
    uint64_t symbols_offset, symbols_count; /* of COFF's symbol table, which is in no section */
    pgo_arena arena;
} pgo_binary;

/* A file of another sort gives PGO_UNRECOGNIZED. */
pgo_binary *pgo_binary_open(const char *path, pgo_binary_access access, pgo_failure *err);
void pgo_binary_close(pgo_binary *binary);

/* Fails if the file was written to since it was opened, which changes what is mapped. Ask after the
 * last read, before trusting a result. A new file under the same name does no harm. */
bool pgo_binary_is_unchanged(const pgo_binary *binary, pgo_failure *err);

/* The first section of that name; NULL if there is none. */
const pgo_section *pgo_binary_section(const pgo_binary *binary, const char *name);

/* The bytes of a section, uncompressed and relocated into `arena` if need be.
 * Empty for NULL and on failure. */
pgo_str pgo_section_content(const pgo_binary *binary, const pgo_section *section, pgo_arena *arena,
                            pgo_failure *err);

/* The stored bytes from `address` to the end of its loaded section; empty if it is in none. */
pgo_str pgo_binary_data(const pgo_binary *binary, uint64_t address);

/* The same, of code only. */
pgo_str pgo_binary_code(const pgo_binary *binary, uint64_t address);

/* Puts the file's name before a failure that arose in reading it. Returns whether there is none. */
bool pgo_binary_blame(const pgo_binary *binary, pgo_failure *err);

/* Lets the pages of a part of the file leave memory. They come back if they are read again. */
void pgo_binary_evict(const pgo_binary *binary, pgo_str part);

#endif
