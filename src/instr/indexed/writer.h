/* Writing an indexed profile (format.h), of any version. Names stand in the order that
 * llvm-profdata gives them (buckets.h), and the bytes do not depend on the number of threads. */
#ifndef PGO_INSTR_INDEXED_WRITER_H
#define PGO_INSTR_INDEXED_WRITER_H

#include "instr/model.h"
#include "memprof/memprof.h"

typedef struct pgo_indexed_options {
    unsigned threads; /* 0: all cores */
    pgo_memprof_options memprof;
    const pgo_observer *observer;
} pgo_indexed_options;

/* Writes `profile` in its `version`, which must have room for all that it holds: see
 * pgo_instr_fit_version. Its functions may stand in any order. Failures go to out->err. */
bool pgo_write_indexed(const pgo_instr_profile *profile, const pgo_indexed_options *options,
                       pgo_buffer *out);

#endif
