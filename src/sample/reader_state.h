/* What the reader of a sample format works with: its input, the profile that it fills, and the
 * steps that every format must take alike, such as renaming a function or masking a discriminator.
 * pgo_sample_read sets it up and cleans it up. */
#ifndef PGO_SAMPLE_READER_STATE_H
#define PGO_SAMPLE_READER_STATE_H

#include "base/source.h"
#include "sample/options.h"

typedef struct pgo_sample_reader {
    pgo_source *source;
    const pgo_sample_read_options *options;
    pgo_sample_profile *profile;
    pgo_sample_file *file;
    pgo_failure *err;

    /* The binary formats refer to names and contexts by their places in these. */
    PGO_VEC(const pgo_sample_name *) names;
    pgo_sample_contexts contexts;
    bool has_vtables;
    pgo_map moved_md5s; /* the MD5 of a name -> that of the name under options->paths */
} pgo_sample_reader;

/* The name of a function, after any remapping. */
const pgo_sample_name *pgo_sample_reader_name(pgo_sample_reader *r, pgo_str text);

/* Fails, because the name table has no such entry. */
const pgo_sample_name *pgo_sample_reader_no_name(pgo_sample_reader *r, uint64_t index,
                                                 uint64_t offset);

/* The entry of the name table that the field at `offset` refers to; NULL on failure. */
static inline const pgo_sample_name *pgo_sample_reader_name_at(pgo_sample_reader *r, uint64_t index,
                                                               uint64_t offset)
{
    if (index < r->names.count)
        return r->names.items[index];
    return pgo_sample_reader_no_name(r, index, offset);
}

static inline pgo_location pgo_sample_reader_location(const pgo_sample_reader *r, uint32_t line,
                                                      uint32_t discriminator)
{
    if (r->profile->traits.flow_sensitive)
        discriminator &= ~r->options->ignored_discriminator_bits;
    return pgo_location_of(line, discriminator);
}

/* pgo_sample_too_deep, at the cursor's place. */
bool pgo_sample_reader_too_deep(const pgo_cursor *c);

/* Frees the tables. The profile and the file stay. */
void pgo_sample_reader_free(pgo_sample_reader *r);

#endif
