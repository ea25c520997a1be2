/* The digest by which a journal knows a file's content. docs/formats.md specifies it. */
#ifndef PGO_MERGE_CONSUME_FILE_DIGEST_H
#define PGO_MERGE_CONSUME_FILE_DIGEST_H

#include "base/failure.h"
#include "base/kernels/kernels.h"

/* Reads on up to `threads` threads (0: one for each core). Messages carry the path. */
bool pgo_digest_file(const char *path, unsigned threads, pgo_digest *digest, pgo_failure *err);

#endif
