/* Summing and ordering the values of a site: the targets of one indirect call, say, each with its
 * count. While inputs are added a site is kept by value, so that equal ones meet. A file wants it
 * by falling count, and has room for 255. */
#ifndef PGO_INSTR_SITES_H
#define PGO_INSTR_SITES_H

#include "instr/model.h"

/* Adds values, which it may reorder, to a site whose memory comes from `arena`.
 *
 * A value may be repeated: all targets outside the profile are 0. LLVM keeps them apart, and
 * compilers then weigh each by itself, so the largest of one input is added to the largest of the
 * other, and so on down. */
bool pgo_site_add(pgo_site *site, pgo_value *values, uint32_t count, pgo_arena *arena,
                  pgo_failure *err);

/* By value, then by falling count. */
void pgo_site_sort_by_value(pgo_value *values, size_t count);

/* Leaves at most 255, by falling count. Ties stand by value, or with `keep_ties` as they are. */
void pgo_site_keep_largest(pgo_site *site, bool keep_ties);

#endif
