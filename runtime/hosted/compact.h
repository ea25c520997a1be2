/* Writing the compact format, which docs/formats.md specifies: a layout file for each module and
 * directory, and for each run only what is not zero. */
#ifndef PGO_RT_COMPACT_H
#define PGO_RT_COMPACT_H

#include "file.h"

#pragma GCC visibility push(hidden)

/* "\xffpgorun\n" as the first word of a file. */
#if __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
#define PGO_RT_RUN_MAGIC 0x0a6e75726f6770ff
#else
#define PGO_RT_RUN_MAGIC 0xff70676f72756e0a
#endif

/* Drafts the run, from the stream census, and its cover. If there is no layout beside `file`, it
 * writes that instead and returns PGO_RT_RETRY. The draft must be empty and must not borrow. */
int pgo_rt_draft_run(pgo_rt_draft *draft, pgo_rt_cover *cover, const pgo_rt_module *m,
                     const pgo_rt_file *file);

#pragma GCC visibility pop

#endif
