/* The code of a binary as the conversion sees it, for finding out why a count went where it did. */
#ifndef PGO_GEN_SYMBOLIZE_LISTING_H
#define PGO_GEN_SYMBOLIZE_LISTING_H

#include "binary/disasm/instruction.h"
#include "binary/probes.h"
#include "gen/options.h"

typedef struct pgo_listing_options {
    bool shows_sources, shows_probes, uses_canonical_names;
    pgo_x86_syntax syntax;
    const pgo_str *functions; /* the symbols to list; with none, all */
    size_t function_count;
} pgo_listing_options;

/* Uses the part of `options` that says how to read the binary. Failures go to out->err. */
bool pgo_put_listing(pgo_buffer *out, const pgo_gen_options *options,
                     const pgo_listing_options *listing);

/* By GUID. */
bool pgo_put_probe_descriptors(pgo_buffer *out, const pgo_probes *probes);

#endif
