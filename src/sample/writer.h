/* What the writers of the sample formats share. */
#ifndef PGO_SAMPLE_WRITER_H
#define PGO_SAMPLE_WRITER_H

#include "sample/list.h"
#include "sample/write.h"

typedef struct pgo_sample_writer {
    const pgo_sample_profile *profile;
    const pgo_sample_write_options *options;
    pgo_sample_contexts list; /* what is to be written, as pgo_sample_list orders it */
    uint32_t *rank;           /* the places in `list`, hottest first */

    /* Filled by pgo_sample_collect_names. */
    PGO_VEC(const pgo_sample_name *) names; /* sorted */
    uint32_t *place_of_name;                /* by id */
    bool has_attributes;                    /* on any node */
} pgo_sample_writer;

static inline bool pgo_sample_keeps(const pgo_sample_write_options *options, unsigned bit)
{
    return options->format == PGO_SAMPLE_EXTENDED && !(options->dropped & bit);
}

static inline bool pgo_sample_writes_vtables(const pgo_sample_writer *w)
{
    if (w->options->vtables)
        return w->options->format == PGO_SAMPLE_EXTENDED;
    return w->profile->traits.has_vtables && pgo_sample_keeps(w->options, PGO_SAMPLE_VTABLE_COUNTS);
}

static inline bool pgo_sample_writes_attributes(const pgo_sample_writer *w)
{
    if (w->profile->traits.has_contexts || w->profile->traits.preinlined)
        return true;
    return w->has_attributes && pgo_sample_keeps(w->options, PGO_SAMPLE_PLAIN_ATTRIBUTES);
}

/* Makes the table of the names that `list` uses. */
bool pgo_sample_collect_names(pgo_sample_writer *w, pgo_failure *err);

bool pgo_sample_write_text(pgo_sample_writer *w, pgo_buffer *out);
bool pgo_sample_write_binary(pgo_sample_writer *w, pgo_buffer *out);
bool pgo_sample_write_extended(pgo_sample_writer *w, pgo_buffer *out);
bool pgo_sample_write_gcov(pgo_sample_writer *w, pgo_buffer *out);

/* The parts of which the binary formats are made. */
void pgo_sample_encode_summary(const pgo_sample_writer *w, pgo_buffer *out);
void pgo_sample_encode_names(const pgo_sample_writer *w, bool as_md5, pgo_buffer *out);
void pgo_sample_encode_contexts(const pgo_sample_writer *w, pgo_buffer *out);
void pgo_sample_encode_metadata(const pgo_sample_writer *w, pgo_buffer *out);

typedef enum pgo_sample_subset {
    PGO_SAMPLE_ALL,
    PGO_SAMPLE_WITH_CALLEES,
    PGO_SAMPLE_WITHOUT_CALLEES,
} pgo_sample_subset;

/* The table of where each function starts, counted from the first, goes to any `offsets`. */
void pgo_sample_encode_functions(const pgo_sample_writer *w, pgo_sample_subset subset,
                                 pgo_buffer *out, pgo_buffer *offsets);

#endif
