/* Reading the records of one indexed profile on several threads.
 *
 * The hash table says where buckets start, so the entries can be cut into parts there. A plain walk
 * never looks at the table, and a damaged one must not change what is read. So the parts count only
 * if each ends just where the next starts, and all have as many entries as the file states: then
 * they are the plain walk, cut up. Otherwise the caller forgets them and takes the plain walk,
 * which is also the one to say what is wrong. */
#ifndef PGO_INSTR_INDEXED_PARTS_H
#define PGO_INSTR_INDEXED_PARTS_H

#include "instr/reader.h"

/* How many of `threads` (0: all cores) are worth using on an open profile of which no record has
 * been read. 1 unless it is indexed and large. */
unsigned pgo_indexed_part_workers(const pgo_instr_reader *whole, unsigned threads);

/* Reads `reader` to its end, and records any failure in reader->err. It has no extras and no
 * symbols. Parts are numbered in the order of the file, and a worker gets its own in that order. */
typedef void pgo_part_reader(void *context, unsigned worker, size_t part, pgo_instr_reader *reader);

/* Returns whether the parts count. `whole` stays where it is. */
bool pgo_indexed_read_parts(const pgo_instr_reader *whole, unsigned workers, pgo_part_reader *read,
                            void *context);

#endif
