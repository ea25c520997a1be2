/* What the readers of the sample formats share. */
#ifndef PGO_SAMPLE_READER_H
#define PGO_SAMPLE_READER_H

#include "base/zlib.h"
#include "sample/read.h"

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

const pgo_sample_name *pgo_sample_reader_no_name(pgo_sample_reader *r, uint64_t index,
                                                 uint64_t offset);

/* The entry of the name table that the field at `offset` refers to; NULL on failure. */
static inline const pgo_sample_name *pgo_sample_reader_name_at(pgo_sample_reader *r, uint64_t index,
                                                               uint64_t offset)
{
    return index < r->names.count ? r->names.items[index]
                                  : pgo_sample_reader_no_name(r, index, offset);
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

/* Whether `line` is the first line of a function in the text format. */
bool pgo_sample_is_heading(pgo_str line);

bool pgo_sample_read_text(pgo_sample_reader *r);
bool pgo_sample_read_binary(pgo_sample_reader *r); /* also the compact form */
bool pgo_sample_read_extended(pgo_sample_reader *r);
bool pgo_sample_read_gcov(pgo_sample_reader *r);

/* The content of a section of extended binary. A compressed one is inflated into `plain`. */
pgo_cursor pgo_sample_section_cursor(pgo_sample_reader *r, const pgo_sample_section *section,
                                     pgo_inflater *inflater, pgo_buffer *plain);
bool pgo_sample_decode_section(pgo_sample_reader *r, const pgo_sample_section *section,
                               pgo_cursor *c);

/* The parts of which the binary formats are made. Each reads from `c`. */
typedef enum pgo_sample_name_coding {
    PGO_SAMPLE_NAMES_TEXT,
    PGO_SAMPLE_NAMES_MD5,
    PGO_SAMPLE_NAMES_FIXED_MD5,
} pgo_sample_name_coding;

bool pgo_sample_decode_magic(pgo_sample_reader *r, pgo_cursor *c);
bool pgo_sample_decode_summary(pgo_sample_reader *r, pgo_cursor *c);
bool pgo_sample_decode_names(pgo_sample_reader *r, pgo_cursor *c, pgo_sample_name_coding coding);
bool pgo_sample_decode_contexts(pgo_sample_reader *r, pgo_cursor *c);
pgo_sample_context *pgo_sample_decode_key(pgo_sample_reader *r, pgo_cursor *c); /* of a function */
bool pgo_sample_decode_function(pgo_sample_reader *r, pgo_cursor *c);
bool pgo_sample_decode_functions(pgo_sample_reader *r, pgo_cursor *c);
bool pgo_sample_decode_metadata(pgo_sample_reader *r, pgo_cursor *c, bool has_attributes);

#endif
