/* A renaming of functions, read from a file of "old_symbol new_symbol" lines. */
#ifndef PGO_PROFILE_REMAP_H
#define PGO_PROFILE_REMAP_H

#include "base/str.h"

typedef struct pgo_remap pgo_remap;

pgo_remap *pgo_remap_read(const char *path, pgo_failure *err);
void pgo_remap_free(pgo_remap *remap);

/* The new name, which lives as long as `remap`; `name` itself if it has none or `remap` is NULL. */
pgo_str pgo_remap_apply(const pgo_remap *remap, pgo_str name);

#endif
