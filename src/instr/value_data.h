/* The value sites of one record, which raw and indexed profiles encode alike:
 *
 *     u32 size of all this, u32 number of kinds; then for each kind:
 *     u32 kind, u32 number of sites, u8 values at each site, padding to 8,
 *     and for each value: u64 value, u64 count
 */
#ifndef PGO_INSTR_VALUE_DATA_H
#define PGO_INSTR_VALUE_DATA_H

#include "base/cursor.h"
#include "instr/model.h"

/* Reusable room for the arrays of a record that is being read. All zero is ready for use. */
typedef struct pgo_record_scratch {
    PGO_VEC(uint64_t) counters;
    PGO_VEC(uint8_t) bitmap;
    PGO_VEC(pgo_site) sites;
    PGO_VEC(pgo_value) values;
} pgo_record_scratch;

void pgo_record_scratch_free(pgo_record_scratch *scratch);

/* Sets the sites of `record`, and their numbers in its shape. They live in `scratch`. */
bool pgo_read_value_data(pgo_cursor *c, pgo_record_scratch *scratch, pgo_record *record);

/* If `size` bytes start with the value data of `shape` in which no site has a value, its size.
 * Otherwise 0. Functions that did not run have such data, and this is quicker than reading it. */
size_t pgo_match_empty_value_data(const uint8_t *bytes, size_t size, bool big_endian,
                                  const pgo_shape *shape);

size_t pgo_value_data_size(const pgo_record *record);

/* Fills pgo_value_data_size(record) bytes and returns their end. */
char *pgo_store_value_data(char *at, const pgo_record *record);

#endif
