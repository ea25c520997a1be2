/* Where the source says an instruction is: a file, and a stack of inlined functions with lines. */
#ifndef PGO_BINARY_DWARF_SOURCE_H
#define PGO_BINARY_DWARF_SOURCE_H

#include "base/alloc.h"
#include "base/buffer.h"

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

#endif
