/* Telling the raw version from the compiler's name, where the records do not tell it.
 *
 * The front end states no version. Records of 9 and 10 are alike unless they have bitmaps, and
 * correlation leaves no records at all. But each compiler signs the .comment section. */
#ifndef PGO_RT_PRODUCER_H
#define PGO_RT_PRODUCER_H

#include <limits.h>

#include "../core/module.h"

#pragma GCC visibility push(hidden)

/* Changes the module's version if exactly one of those that it could be of is named in its file.
 * Fails only with -EMFILE. */
int pgo_rt_settle_version(pgo_rt_module *m, char scratch[PATH_MAX]);

#pragma GCC visibility pop

#endif
