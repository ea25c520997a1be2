/* What each sample format can hold, and the functions that recognise, read and write it.
 *
 * Loading, saving and the warnings of what is lost all go by this table. A new format is a value of
 * pgo_sample_format, a folder with its reader and writer, and a row in format_table.c. */
#ifndef PGO_SAMPLE_FORMAT_TABLE_H
#define PGO_SAMPLE_FORMAT_TABLE_H

#include "base/source.h"
#include "sample/format.h"

struct pgo_sample_reader; /* reader_state.h */
struct pgo_sample_writer; /* writer_state.h */

typedef struct pgo_sample_format_row {
    const char *name; /* as in the option that chooses it */

    /* Whether the input starts like this format. Only a failure to read sets `err`. */
    bool (*sniff)(pgo_source *source, pgo_failure *err);
    bool (*read)(struct pgo_sample_reader *r);
    bool (*write)(struct pgo_sample_writer *w, pgo_buffer *out); /* NULL if it is only read */

    /* What it has room for beyond counts, call targets and inlined callees. */
    bool holds_contexts;   /* and pseudo probes */
    bool holds_attributes; /* which say what to inline */
    bool holds_vtables;    /* whatever the options */
    bool holds_flags;      /* partial, flow-sensitive and MD5 names; also the symbol list */

    bool refuses_md5s;             /* else, without flags, they are written as decimal names */
    bool asks_if_flow_sensitive;   /* its discriminators may be, and only the user can say */
    const char *malformed_heading; /* LLVM's words for a damaged file, or NULL */
} pgo_sample_format_row;

extern const pgo_sample_format_row pgo_sample_formats[PGO_SAMPLE_FORMAT_COUNT];

static inline const char *pgo_sample_format_name(pgo_sample_format format)
{
    return pgo_sample_formats[format].name;
}

#endif
