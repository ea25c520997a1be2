/* LLVM's binary sample formats, which are made of the same parts (decode.h, encode.h).
 *
 * Binary has a summary, a table of names and the functions, one after another. Compact binary has
 * MD5s for names. Extended binary puts each part in a section, with flags and maybe compressed. */
#ifndef PGO_SAMPLE_BINARY_BINARY_H
#define PGO_SAMPLE_BINARY_BINARY_H

#include "sample/reader_state.h"
#include "sample/writer_state.h"

bool pgo_sample_sniff_binary(pgo_source *source, pgo_failure *err);
bool pgo_sample_sniff_compact(pgo_source *source, pgo_failure *err);
bool pgo_sample_sniff_extended(pgo_source *source, pgo_failure *err);

bool pgo_sample_read_binary(pgo_sample_reader *r); /* also the compact form */
bool pgo_sample_read_extended(pgo_sample_reader *r);

bool pgo_sample_write_binary(pgo_sample_writer *w, pgo_buffer *out);
bool pgo_sample_write_extended(pgo_sample_writer *w, pgo_buffer *out);

#endif
