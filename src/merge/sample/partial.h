/* A merged profile that is not yet settled, on its way to another rank: with its rivals, its marks
 * of overflow and the origin of each node, for which no file format has room. */
#ifndef PGO_MERGE_SAMPLE_PARTIAL_H
#define PGO_MERGE_SAMPLE_PARTIAL_H

#include "merge/ranks/group.h"
#include "sample/model.h"

void pgo_sample_pack(const pgo_sample_profile *profile, pgo_buffer *out);

/* Fills an empty profile. Its origins are below `input_count`. */
bool pgo_sample_unpack(pgo_sample_profile *profile, size_t input_count, pgo_cursor *in);

/* Gives every rank's set all the names that any rank has as text. */
bool pgo_sample_unite_texts(pgo_rank_group *ranks, pgo_sample_names *names, pgo_failure *err);

#endif
