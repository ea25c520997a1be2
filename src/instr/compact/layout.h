/* A layout file, and the numbering that runs refer to.
 *
 * Value sites are numbered through all records, kind after kind. Targets are numbered from 1:
 * first the records, then the vtables. */
#ifndef PGO_INSTR_COMPACT_LAYOUT_H
#define PGO_INSTR_COMPACT_LAYOUT_H

#include "instr/compact/format.h"

/* A record that has value sites. */
typedef struct pgo_site_owner {
    uint64_t first_site;
    uint32_t record;
    pgo_shape shape; /* only its sites are checked */
} pgo_site_owner;

/* All zero is ready for pgo_compact_layout_load, and so is one that has been used. */
typedef struct pgo_compact_layout {
    pgo_raw_header header; /* its offsets count from the start of the layout file */
    PGO_VEC(pgo_site_owner) owners;
    uint64_t site_count;
    PGO_VEC(uint64_t) targets; /* the address of each; the first is 0, for "unknown" */
} pgo_compact_layout;

/* Where the layout with this id must be: beside `runs` or, if that is a symbolic link with none
 * beside it, beside its target. Owned. */
char *pgo_compact_layout_path(const pgo_source *runs, uint64_t id, pgo_failure *err);

/* Opens the layout file in `file`, which is left with all of it in view. */
bool pgo_compact_layout_load(pgo_compact_layout *layout, pgo_source *file, const char *path,
                             uint64_t id, pgo_failure *err);
void pgo_compact_layout_free(pgo_compact_layout *layout);

/* The bytes of vtable number `index`, given those of the file. */
static inline const uint8_t *pgo_compact_vtable(const pgo_raw_header *header, const uint8_t *file,
                                                size_t index)
{
    return file + header->vtables.offset + index * (8 + 2 * (size_t)header->pointer_size);
}

#endif
