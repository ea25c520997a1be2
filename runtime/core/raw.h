/* Writing a module as a raw profile, the format that the compiler's own llvm-profdata reads:
 *
 *     header | binary id | records | counters | bitmap | names | vtables | their names | values
 *
 * The values are a block for each function that has sites:
 *
 *     u32 size of the block, u32 kinds; then for each kind that has sites:
 *     u32 kind, u32 sites, a u8 count for each site, padding to 8, (u64 value, u64 count)... */
#ifndef PGO_RT_RAW_H
#define PGO_RT_RAW_H

#include "values.h"

#pragma GCC visibility push(hidden)

/* Where bytes go. After a failure nothing more is passed on. */
typedef struct {
    pgo_rt_writer *write; /* NULL: only measure */
    void *context;
    size_t size;
    int status;
} pgo_rt_sink;

static inline void pgo_rt_open_sink(pgo_rt_sink *sink, pgo_rt_writer *write, void *context)
{
    sink->write = write;
    sink->context = context;
    sink->size = 0;
    sink->status = 0;
}

/* A pgo_rt_writer whose context is a `char **` into a buffer. */
int pgo_rt_write_to_buffer(void *cursor, const void *bytes, size_t size);

void pgo_rt_put(pgo_rt_sink *sink, const void *bytes, size_t size);

/* Works out the header. With a `page` size, counters and bitmap each get whole pages, and at
 * least 8 bytes of padding come before them. */
void pgo_rt_plan(const pgo_rt_module *m, size_t page, uint64_t header[PGO_RT_WORDS]);

uint64_t pgo_rt_padding_after(const pgo_rt_module *m, unsigned part,
                              const uint64_t header[PGO_RT_WORDS]);

void pgo_rt_put_header(pgo_rt_sink *sink, const pgo_rt_format *format,
                       const uint64_t header[PGO_RT_WORDS]);

/* The whole profile, with the values that have the mark. Returns the sink's status. */
int pgo_rt_put_profile(pgo_rt_sink *sink, const pgo_rt_module *m, size_t page, pgo_rt_mark mark);

/* The size of a function's block of values. 0: it has no sites, and no block. */
size_t pgo_rt_block_size(const pgo_rt_module *m, const pgo_rt_function *function, pgo_rt_mark mark);

/* The bytes of a block between the start of a kind and its first value. */
static inline size_t pgo_rt_kind_header_size(size_t sites)
{
    return 8 + sites + pgo_rt_padding(sites, 8);
}

#pragma GCC visibility pop

#endif
