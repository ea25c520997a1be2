/* The encodings of a sample profile, and what a file says of itself. Each format has a row in
 * format_table.c. */
#ifndef PGO_SAMPLE_FORMAT_H
#define PGO_SAMPLE_FORMAT_H

#include "sample/summary.h"

/* A file is taken for the first that fits. Text has no magic number, so it stays last. */
typedef enum pgo_sample_format {
    PGO_SAMPLE_EXTENDED, /* sections, of which a compiler loads only the functions that it needs */
    PGO_SAMPLE_BINARY,
    PGO_SAMPLE_COMPACT, /* written up to LLVM 16 */
    PGO_SAMPLE_GCOV,    /* GCC's */
    PGO_SAMPLE_TEXT,
} pgo_sample_format;

enum { PGO_SAMPLE_FORMAT_COUNT = PGO_SAMPLE_TEXT + 1 };

/* A row of the table of sections in extended binary. */
typedef struct pgo_sample_section {
    uint64_t type, flags, offset, size;
} pgo_sample_section;

/* What a file holds besides the profile. */
typedef struct pgo_sample_file {
    pgo_sample_format format;
    unsigned version; /* 0 if the format has none */
    bool has_summary;
    bool has_text_names, has_md5_names;
    pgo_sample_summary summary;
    PGO_VEC(pgo_sample_section) sections;
} pgo_sample_file;

void pgo_sample_file_free(pgo_sample_file *file);

#endif
