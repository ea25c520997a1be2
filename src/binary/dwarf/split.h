/* Split DWARF. With -gsplit-dwarf a binary keeps only a skeleton of each unit, with an id. The unit
 * of that id is in a .dwo file, or in a .dwp package of many. */
#ifndef PGO_BINARY_DWARF_SPLIT_H
#define PGO_BINARY_DWARF_SPLIT_H

#include "base/failure.h"

struct pgo_debug;

typedef struct pgo_debug_options {
    const char *dwp_path;         /* NULL: the binary's path and ".dwp", if that exists */
    bool lists_missing;           /* name each split unit that is missing, besides their number */
    const pgo_observer *observer; /* warned of missing split units while opening */
    bool skips_addresses; /* only the units will be walked; pgo_symbolize then finds nothing */
} pgo_debug_options;

/* Finds the split unit of each skeleton, and warns of those that are missing. */
bool pgo_dwarf_link_split_units(struct pgo_debug *debug, const pgo_debug_options *options,
                                pgo_failure *err);

#endif
