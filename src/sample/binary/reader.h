/* The sections of extended binary, for those who read all of a file or only some functions. */
#ifndef PGO_SAMPLE_BINARY_READER_H
#define PGO_SAMPLE_BINARY_READER_H

#include "base/zlib.h"
#include "sample/reader_state.h"

/* The content of a section of extended binary. A compressed one is inflated into `plain`. */
pgo_cursor pgo_sample_section_cursor(pgo_sample_reader *r, const pgo_sample_section *section,
                                     pgo_inflater *inflater, pgo_buffer *plain);
bool pgo_sample_decode_section(pgo_sample_reader *r, const pgo_sample_section *section,
                               pgo_cursor *c);

#endif
