/* The choice of functions that `merge --function` and `--no-function` make. A function stays if its
 * name matches the first pattern and not the second. A pattern may match anywhere in the name. */
#ifndef PGO_PROFILE_FILTER_H
#define PGO_PROFILE_FILTER_H

#include "base/str.h"

typedef struct pgo_filter pgo_filter;

/* Each pattern is an extended regular expression, an MSVC name (which starts with '?') to be taken
 * literally, or NULL or empty for none. With neither pattern: NULL, and `err` stays clear. */
pgo_filter *pgo_filter_new(const char *keep, const char *drop, pgo_failure *err);
void pgo_filter_free(pgo_filter *filter);

/* `name` must be followed by a NUL. With `is_md5` it is a hash in decimal, which also matches a
 * pattern that is the very name with that hash. Dropping wins over keeping. */
bool pgo_filter_keeps(const pgo_filter *filter, pgo_str name, bool is_md5, pgo_failure *err);

/* Tells how many of `total` functions were dropped. */
void pgo_filter_report(const pgo_observer *observer, size_t dropped, size_t total);

#endif
