/* Reading an indexed profile by entries, each of which is a name with its records, for those who
 * need not decode them all. Do not mix these calls with pgo_instr_reader_next. */
#ifndef PGO_INSTR_INDEXED_ENTRIES_H
#define PGO_INSTR_INDEXED_ENTRIES_H

#include "instr/indexed/format.h"
#include "instr/reader.h"

/* Borrowed from the source's window. */
typedef struct pgo_indexed_entry {
    uint64_t md5; /* as the file states it */
    pgo_str name;
    pgo_str whole; /* the entry's header, the name and the records */
} pgo_indexed_entry;

/* Like pgo_instr_reader_open, but reads no extras and no symbols. */
bool pgo_indexed_open_table(pgo_instr_reader *reader, pgo_source *source, pgo_failure *err);

/* How many entries are still to come, by the file's word and by its size. */
uint64_t pgo_indexed_entries_left(const pgo_instr_reader *reader);

/* Finds the next entries, which stay valid until the next call. Returns how many, which is 0 only
 * at the end or on failure. */
size_t pgo_indexed_next_entries(pgo_instr_reader *reader, pgo_indexed_entry *entries,
                                size_t max_count);

/* Moves to one of those entries, and sets reader->name. */
void pgo_indexed_enter(pgo_instr_reader *reader, const pgo_indexed_entry *entry);

/* Moves to the entry of `name`, or if its data is NULL, of any name with that MD5, and sets
 * reader->name. False if there is none, or on failure. */
bool pgo_indexed_seek(pgo_instr_reader *reader, uint64_t md5, pgo_str name);

/* Reads the next record of the entry moved to. False at its end, or on failure. */
bool pgo_indexed_next_of_name(pgo_instr_reader *reader);

#endif
