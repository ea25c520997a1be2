/* Reading a sample profile in any of its formats. */
#ifndef PGO_SAMPLE_READ_H
#define PGO_SAMPLE_READ_H

#include "base/source.h"
#include "profile/remap.h"
#include "profile/static_names.h"
#include "sample/format.h"
#include "sample/summary.h"

/* All zero reads a profile as it is. */
typedef struct pgo_sample_read_options {
    uint32_t ignored_discriminator_bits; /* in a flow-sensitive profile */
    bool flow_sensitive;                 /* for text and binary, which cannot say so themselves */
    const pgo_remap *remap;
    pgo_path_map *paths;
    bool sections_only;  /* of extended binary, read only the table of sections */
    bool limits_symbols; /* only the first `max_symbols` of a symbol list are read */
    uint64_t max_symbols;
} pgo_sample_read_options;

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

/* Whether the input starts like a sample profile, and if so in which format. */
bool pgo_sample_sniff(pgo_source *source, pgo_sample_format *format, pgo_failure *err);

/* Whether text that starts like a profile is rather a note or a log: its first line ends in a time
 * of day, such as "built 12:30:00", and no counts follow. */
bool pgo_sample_is_note(pgo_source *source, pgo_failure *err);

/* Fills an empty `profile`, and `file`, which starts at zero. Messages lack the path. */
bool pgo_sample_read(pgo_source *source, const pgo_sample_read_options *options,
                     pgo_sample_profile *profile, pgo_sample_file *file, pgo_failure *err);

/* Gives `file` the summary of `profile`, unless it brought one. */
bool pgo_sample_ensure_summary(const pgo_sample_profile *profile, pgo_sample_grouping grouping,
                               pgo_sample_file *file, pgo_failure *err);

/* Reads the file at `path` as it is, into a new profile with `names` (see pgo_sample_new). */
pgo_sample_profile *pgo_sample_load(const char *path, pgo_sample_names *names, pgo_failure *err);

#endif
