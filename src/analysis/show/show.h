/* `show`: what a profile holds, in the words and layout of llvm-profdata, or as JSON.
 *
 * For every kind of profile the answer is the same two parts: the functions that the options
 * choose, and then a summary of the whole. show.c decides which parts there are, and a printer for
 * each kind (printer.h) words them.
 *
 *     pgo_show *show = pgo_show_open(&profile, kind, &options, out);
 *     if (show && suits(pgo_show_facts_of(show)))
 *         pgo_show_put(show);
 *     pgo_show_close(show);
 */
#ifndef PGO_ANALYSIS_SHOW_SHOW_H
#define PGO_ANALYSIS_SHOW_SHOW_H

#include "analysis/show/options.h"

/* What a profile looks like. One of no known sort is taken for counters. */
pgo_show_kind pgo_show_kind_of(const pgo_encoded_profile *profile);

/* Fails if that kind cannot be printed in the options' format. */
bool pgo_show_check_format(pgo_show_kind kind, const pgo_show_options *options, pgo_failure *err);

/* The arguments must outlive the result, which is NULL on failure. All failures go to out->err. */
pgo_show *pgo_show_open(pgo_encoded_profile *profile, pgo_show_kind kind,
                        const pgo_show_options *options, pgo_buffer *out);
const pgo_show_facts *pgo_show_facts_of(const pgo_show *show);
bool pgo_show_put(pgo_show *show);
void pgo_show_close(pgo_show *show);

#endif
