/* From an address to its source lines, through DWARF 2 to 5.
 *
 * The reader is our own because libdw 0.188 reads no .dwp, no COFF and no zstd section, omits the
 * inlined frames of a split unit that it cannot find, needs a handle for each thread, and expands
 * a unit's whole line table to answer for one address. Here opening reads the first entry of each
 * unit; a unit is indexed when an address first falls in it; and only the functions and line
 * sequences that are asked about are expanded. Many threads may ask at once. */
#ifndef PGO_BINARY_DEBUG_H
#define PGO_BINARY_DEBUG_H

#include "base/alloc.h"
#include "base/buffer.h"
#include "binary/binary.h"

typedef struct pgo_debug pgo_debug;

typedef struct pgo_debug_options {
    const char *dwp_path;         /* NULL: the binary's path and ".dwp", if that exists */
    bool lists_missing;           /* name each split unit that is missing, besides their number */
    const pgo_observer *observer; /* warned of missing split units while opening */
} pgo_debug_options;

/* `binary` is the executable or its separate debug file, and must outlive the result. One with no
 * debug information opens too, and knows no address. */
pgo_debug *pgo_debug_open(const pgo_binary *binary, const pgo_debug_options *options,
                          pgo_failure *err);
void pgo_debug_close(pgo_debug *debug);

/* pgo_binary_is_unchanged, for the binary and each split file. */
bool pgo_debug_is_unchanged(const pgo_debug *debug, pgo_failure *err);

/* The path of the first .dwo file that is absent or from another build; NULL if there is none. */
const char *pgo_debug_missing_file(const pgo_debug *debug);

/* Whether dwz moved part of the debug information to a supplementary file, which is not read. */
bool pgo_binary_needs_supplement(const pgo_binary *binary);

typedef struct pgo_source_frame {
    pgo_str function;    /* the linkage name, else the plain one, else empty */
    uint32_t start_line; /* where the function is declared; 0 if that is not recorded */
    /* Of the instruction in the last frame, and of the inlined call in the others. */
    uint32_t line, column, discriminator;
} pgo_source_frame;

/* Start at zero, reuse, and free `frames.items`. Its text lives as long as the pgo_debug. */
typedef struct pgo_source_stack {
    PGO_VEC(pgo_source_frame) frames; /* the real function, then each one inlined into the last */
    pgo_str file;                     /* of the last frame, as its line table spells it */
    pgo_str directory;                /* that a relative `file` is in; may be empty */
    pgo_str unit_directory;           /* of the compilation, where a relative path starts */
    uint64_t end;                     /* the same answer holds from the address up to here */
} pgo_source_stack;

/* Appends `name`, after `directory` unless that is empty or the name is absolute. */
void pgo_put_source_path(pgo_buffer *out, pgo_str directory, pgo_str name);

/* Gives no frames for an address that no function covers. Fails only on damaged data. */
bool pgo_symbolize(pgo_debug *debug, uint64_t address, pgo_source_stack *stack, pgo_failure *err);

#endif
