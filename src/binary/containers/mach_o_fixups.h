/* Chained fixups, with which newer Mach-O programs store their pointers.
 *
 * Such a pointer is not an address. Some of its bits hold its target, and others the distance to
 * the next pointer of its page, so that the loader needs only the place of the first in each page.
 */
#ifndef PGO_BINARY_CONTAINERS_MACH_O_FIXUPS_H
#define PGO_BINARY_CONTAINERS_MACH_O_FIXUPS_H

#include "binary/model.h"

/* Marks the sections of the segments that have chains: `relocations` is 1 + the segment's index. */
bool pgo_mach_o_find_fixups(pgo_binary *binary, pgo_failure *err);

/* Turns each pointer in the section into its address, or 0 if that is in another library. */
bool pgo_mach_o_relocate(const pgo_binary *binary, const pgo_section *section, char *content,
                         size_t size, pgo_failure *err);

#endif
