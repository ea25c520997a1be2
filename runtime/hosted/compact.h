/* Writing the compact format, which docs/formats.md specifies: a layout file for each module and
 * directory, and for each run only what is not zero. */
#ifndef PGO_RT_COMPACT_H
#define PGO_RT_COMPACT_H

#include <endian.h>

#include "file.h"

#pragma GCC visibility push(hidden)

/* "\xffpgorun\n", "\xffpgogap\n" and "\xffpgolay\n" as words in memory. */
#define PGO_RT_RUN_MAGIC htole64(0x0a6e75726f6770ff)
#define PGO_RT_GAP_MAGIC htole64(0x0a7061676f6770ff)
#define PGO_RT_LAYOUT_MAGIC htole64(0x0a79616c6f6770ff)

/* Whether the last entry of a run file has all its bytes. Runs added to a file that was cut short
 * could never be read. Searching from the end keeps the cost from growing with the file. */
bool pgo_rt_ends_with_whole_entry(const uint8_t *runs, size_t size);

/* Drafts the run, with the values marked for a stream, and its gap. If the file's directory has no
 * layout, it writes that instead and returns PGO_RT_RETRY. The draft must be empty and must not
 * borrow. */
int pgo_rt_draft_run(pgo_rt_draft *draft, pgo_rt_gap *gap, const pgo_rt_module *m,
                     const pgo_rt_file *file);

#pragma GCC visibility pop

#endif
