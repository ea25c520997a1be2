/* What all pages of HTML share. The tags and class names are llvm-cov's, which other tools read. */
#ifndef PGO_COVERAGE_SHOW_MARKUP_H
#define PGO_COVERAGE_SHOW_MARKUP_H

#include "coverage/show/options.h"

#define PGO_COV_TABLE_START "<div class='centered'><table>"
#define PGO_COV_TABLE_END "</table></div>"
#define PGO_COV_PAGE_END "</body></html>"

/* The files in assets/, which the build embeds. */
extern const char pgo_cov_style_sheet[], pgo_cov_script[];

/* Text, safe in an element and in a quoted attribute. Tabs become spaces, as if it started a line.
 * Returns how many bytes that took. */
size_t pgo_cov_put_escaped(pgo_buffer *out, pgo_str text, unsigned tab_size);

/* Up to <body>. See pgo_cov_style.start_page. */
void pgo_cov_put_head(pgo_buffer *out, size_t folders_down);

/* `subject` is markup that follows "Coverage Report". */
void pgo_cov_put_headings(pgo_buffer *out, const pgo_cov_show_options *options, pgo_str subject);

#endif
