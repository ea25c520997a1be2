/* The sections in which a compiler stores an object's coverage data, and the walk through them.
 *
 *     units    for each translation unit: u32 records, u32 size of files, u32 size of mappings,
 *              u32 version less 1, [records], files, [mappings], padding to 8
 *     records  for each function: u64 MD5 of its name, u32 size of its mapping, u64 structural
 * hash, u64 MD5 of its unit's files, the mapping, padding to 8 names    see mapping/names.h
 *
 *     version  LLVM  new
 *        1      3.6  records and mappings follow their unit's header; a record points at its name
 *        2      3.9  a record has the MD5 of its name
 *        3      6    gap regions
 *        4     11    records have a section of their own; files may be compressed
 *        5     12    branches
 *        6     13    a unit's first file is the directory that the others are relative to
 *        7     18    MC/DC
 *
 * Each unit has its own version, since a program may be linked from the work of several compilers.
 */
#ifndef PGO_COVERAGE_MAPPING_SECTIONS_H
#define PGO_COVERAGE_MAPPING_SECTIONS_H

#include "base/buffer.h"
#include "base/cursor.h"
#include "binary/embedded.h"

enum {
    PGO_COV_NAME_HASHES = 2,
    PGO_COV_RECORDS_APART = 4,
    PGO_COV_RELATIVE_FILES = 6,
    PGO_COV_NEWEST_VERSION = 7,
    PGO_COV_MAX_PATH = 32 << 10,
};

/* Borrowed. An object file has a section of records for each function. */
typedef struct pgo_cov_sections {
    pgo_embedded_contents units, records, names;
    pgo_embedded_contents unloaded_names; /* of functions that were built for binary correlation */
    bool is_64_bit, is_big_endian;
} pgo_cov_sections;

typedef struct pgo_cov_stored_unit {
    unsigned version;
    pgo_str files;
    pgo_cursor records, mappings; /* empty from version 4 on */
} pgo_cov_stored_unit;

typedef struct pgo_cov_stored_record {
    uint64_t md5, hash;
    uint64_t unit_md5; /* from version 4 on */
    pgo_str mapping;
    pgo_str name; /* only in version 1 */
} pgo_cov_stored_record;

/* A cursor over one of the sections. */
static inline pgo_cursor pgo_cov_section_cursor(const pgo_cov_sections *sections, pgo_str section,
                                                pgo_failure *err)
{
    pgo_cursor c = pgo_cursor_over(section.data, section.size, err);
    c.big_endian = sections->is_big_endian;
    return c;
}

/* Each of these gives false at the end, or on failure. */
bool pgo_cov_next_unit(const pgo_cov_sections *sections, pgo_cursor *units,
                       pgo_cov_stored_unit *unit);
bool pgo_cov_next_record_of_unit(const pgo_cov_sections *sections, pgo_cov_stored_unit *unit,
                                 pgo_cov_stored_record *record);
bool pgo_cov_next_record(pgo_cursor *records, pgo_cov_stored_record *record);

/* Calls `take` with each of the unit's paths, in order. One that is relative is put under
 * `directory`, or if that is empty, under the directory of its compilation. */
typedef bool pgo_cov_take_path(void *context, pgo_str path, pgo_failure *err);
bool pgo_cov_read_paths(const pgo_cov_stored_unit *unit, pgo_str directory, pgo_cov_take_path *take,
                        void *context, pgo_failure *err);

/* A .covmapping file, as LLVM's tests have them, is the three sections of a 64-bit little-endian
 * object. `sections` borrows from `file` and `parts`. */
bool pgo_cov_is_test_file(pgo_str head);
bool pgo_cov_read_test_file(pgo_str file, pgo_cov_sections *sections, pgo_embedded_content parts[3],
                            pgo_failure *err);

/* `sections` has one of units and one of names. */
void pgo_cov_put_test_file(pgo_buffer *out, const pgo_cov_sections *sections);

#endif
