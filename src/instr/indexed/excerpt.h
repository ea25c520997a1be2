/* Reading one name of an indexed profile through its hash table, as a compiler does. */
#ifndef PGO_INSTR_INDEXED_EXCERPT_H
#define PGO_INSTR_INDEXED_EXCERPT_H

#include "instr/reader.h"

/* A profile of just the records of `name`, if there are any, that knows the names of their call
 * targets. Of value sites it has only those. Messages do not carry the path. */
pgo_instr_profile *pgo_indexed_excerpt(pgo_source *source, pgo_str name, pgo_error *err);

/* What it is made from; reader.c has these. Such a reader has no extras and no symbols, and takes
 * pgo_instr_reader_close but not pgo_instr_reader_next. */
bool pgo_indexed_open_table(pgo_instr_reader *reader, pgo_source *source, pgo_error *err);

/* Moves to the entry of `name`, or if its data is NULL, of any name with that MD5, and sets
 * reader->name. False if there is none, or on failure. */
bool pgo_indexed_seek(pgo_instr_reader *reader, uint64_t md5, pgo_str name);

/* Reads the next record of that entry. False at its end, or on failure. */
bool pgo_indexed_next_of_name(pgo_instr_reader *reader);

#endif
