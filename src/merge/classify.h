/* Telling what sort of profile a file is, from its content. Its name matters only if a scan finds a
 * file that is of no sort: one that is named like a profile is a damaged one. */
#ifndef PGO_MERGE_CLASSIFY_H
#define PGO_MERGE_CLASSIFY_H

#include "merge/ranks/outcomes.h"

typedef enum pgo_content {
    PGO_CONTENT_EMPTY,   /* no bytes, or only blanks and comments */
    PGO_CONTENT_UNKNOWN, /* no profile, or one too damaged to tell */
    PGO_CONTENT_INSTR,
    PGO_CONTENT_INDEXED_MEMPROF, /* an instrumented profile with a MemProf section */
    PGO_CONTENT_RAW_MEMPROF,
    PGO_CONTENT_YAML_MEMPROF,
    PGO_CONTENT_SAMPLE,
} pgo_content;

/* Sets of sorts, with a bit for each. */
enum {
    PGO_COUNTER_CONTENTS = 1 << PGO_CONTENT_INSTR | 1 << PGO_CONTENT_INDEXED_MEMPROF,
    PGO_ONLY_MEMPROF_CONTENTS = 1 << PGO_CONTENT_RAW_MEMPROF | 1 << PGO_CONTENT_YAML_MEMPROF,
    PGO_MEMPROF_CONTENTS = PGO_ONLY_MEMPROF_CONTENTS | 1 << PGO_CONTENT_INDEXED_MEMPROF,
};

pgo_content pgo_classify(pgo_source *source, pgo_failure *err);

/* Whether it is a sample profile in that format, which its first bytes tell. */
bool pgo_is_extended_binary(pgo_source *source, pgo_failure *err);

/* Sets aside the pending inputs that are empty, unreadable, or were only found by scanning and are
 * no profile. `*found` gets bit (1 << content) for each sort among the rest, on all ranks. Fails,
 * listing them, if there are both instrumented and sample profiles. */
bool pgo_classify_inputs(pgo_input *inputs, size_t count, unsigned threads, pgo_rank_group *ranks,
                         unsigned *found, pgo_failure *err);

bool pgo_has_profile_name(const char *path);

/* Opening a small file costs as much as merging it, so a merge of thousands had better do it once.
 * This marks all but the first few hundred inputs that are named *.profraw as presumed, and
 * pgo_classify_inputs passes over those. Whoever reads one must check that it is a raw profile. If
 * it is not, the merge starts again without presuming. Returns whether any was marked. */
bool pgo_presume_raw_inputs(pgo_input *inputs, size_t count);

/* Whether an input that was set aside as harmless stands for a run all the same: it is empty, or
 * the runtime found it damaged. */
bool pgo_input_is_lost_run(const pgo_input *input);

#endif
