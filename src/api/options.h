/* Taking option structs from callers that were built against any version of the public headers. */
#ifndef PGO_API_OPTIONS_H
#define PGO_API_OPTIONS_H

#include "base/failure.h"
#include "pgokit/format.h"
#include "sample/format.h"

#include <stddef.h>

/* Fills all `size` bytes of `ours` from `theirs`, which starts with its own size or is NULL.
 * `first_size` is what the struct measured when it was first released. */
bool pgo_take_options(void *ours, size_t size, size_t first_size, const void *theirs,
                      pgo_failure *err);

/* The size of `type` up to the end of its field `last`, which is a pointer. Ending every version
 * with one leaves no padding in which a later field could lie unset. */
#define PGO_SIZE_THROUGH(type, last) (offsetof(type, last) + sizeof(void *))

/* Fails if `format` is none of the enumerators. */
bool pgo_take_format(pgo_output_format format, pgo_sample_format *for_samples, pgo_failure *err);

#endif
