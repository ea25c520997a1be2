/* Compressed sections: ELF's own, in zlib or zstd, and GNU's older ".zdebug". */
#ifndef PGO_BINARY_CONTAINERS_ELF_COMPRESSED_H
#define PGO_BINARY_CONTAINERS_ELF_COMPRESSED_H

#include "binary/model.h"

/* The plain bytes of a compressed section, in `arena`. NULL on failure. */
char *pgo_section_uncompress(const pgo_binary *binary, const pgo_section *section, size_t *size,
                             pgo_arena *arena, pgo_failure *err);

#endif
