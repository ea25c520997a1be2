/* Apple's universal ("fat") files: a Mach-O file or an archive for each of several architectures,
 * behind a big-endian table of where they are. */
#ifndef PGO_BINARY_CONTAINERS_UNIVERSAL_H
#define PGO_BINARY_CONTAINERS_UNIVERSAL_H

#include "binary/containers/member.h"

bool pgo_universal_recognize(pgo_str head);
bool pgo_universal_list(pgo_str file, pgo_members *slices, pgo_failure *err);

#endif
