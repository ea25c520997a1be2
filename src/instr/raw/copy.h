/* Copying a raw file as it is, less its profiles without functions. The runtime leaves one where a
 * process was killed while it wrote, and llvm-profdata 13 to 15 refuse the whole file for it. */
#ifndef PGO_INSTR_RAW_COPY_H
#define PGO_INSTR_RAW_COPY_H

#include "base/buffer.h"
#include "base/source.h"

/* `source` has been read through and found sound. Each profile is padded to a multiple of 8 bytes.
 * With `keeps_all` none is left out. Failures go to out->err. */
void pgo_raw_copy_profiles(pgo_source *source, bool keeps_all, pgo_buffer *out);

#endif
