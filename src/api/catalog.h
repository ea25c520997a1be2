/* A view whose functions can be found by name. All zero is empty. */
#ifndef PGO_API_CATALOG_H
#define PGO_API_CATALOG_H

#include "analysis/view.h"

typedef struct pgo_catalog {
    pgo_view view;
    pgo_map first; /* the hash of a name -> one more than a place in the view */
    size_t *next;  /* the same, for the next function with that hash; NULL until it is needed */
} pgo_catalog;

/* Makes `found` a view of the catalog's functions of that name, in the catalog's order. */
bool pgo_catalog_find(pgo_catalog *c, pgo_str name, pgo_view *found, pgo_failure *err);
void pgo_catalog_free(pgo_catalog *c);

#endif
