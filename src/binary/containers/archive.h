/* Archives as ar makes them, in the dialects of GNU, BSD and Windows, and thin ones.
 *
 * Each member follows a header of text with its name and size. The dialects differ in where a name
 * goes that is too long for the header:
 *
 *     GNU, Windows   "/OFFSET" into the member named "//"
 *     BSD            "#1/SIZE", and the name is the start of the member's bytes
 *
 * A thin archive is GNU's with no bytes for its members, whose names are then paths. */
#ifndef PGO_BINARY_CONTAINERS_ARCHIVE_H
#define PGO_BINARY_CONTAINERS_ARCHIVE_H

#include "binary/containers/member.h"

enum { PGO_MAX_MEMBER_NAME = 4096 };

bool pgo_archive_recognize(pgo_str head);

/* All members but the archive's own tables. */
bool pgo_archive_list(pgo_str file, pgo_members *members, pgo_failure *err);

/* The member whose header is at `offset`. */
pgo_member pgo_archive_member_at(pgo_str file, uint64_t offset, pgo_failure *err);

#endif
