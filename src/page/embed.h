/* A page is one HTML file that works offline: a template around its data, which is JSON.
 *
 * The scripts and styles in this folder are the parts that all pages share. cmake/Page.cmake joins
 * them with a page's own into its template. The functions here write the values of the data, each
 * after the literal JSON in `before`. */
#ifndef PGO_PAGE_EMBED_H
#define PGO_PAGE_EMBED_H

#include "base/buffer.h"

typedef struct pgo_page_template {
    const char *before_data, *after_data;
} pgo_page_template;

/* Any bytes; none of them can end the script element that holds the data. */
void pgo_embed_text(pgo_buffer *out, const char *before, pgo_str text);

/* As a string where a JavaScript number would round it: the type Count of numbers.js. */
void pgo_embed_count(pgo_buffer *out, const char *before, uint64_t count);
void pgo_embed_flag(pgo_buffer *out, const char *before, bool flag);

#endif
