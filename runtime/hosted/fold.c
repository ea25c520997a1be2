#include "fold.h"

#include "../merge/targets.h"

/* A pass over the stored blocks of values, which core/raw.h describes. */
typedef struct {
    const pgo_rt_stored *stored;
    pgo_rt_targets ours;
    const uint8_t *in; /* the next stored byte */
    uint8_t *out;      /* where it goes in the draft */
} fold_state;

/* Copies the next stored bytes, and returns the copy. */
static uint8_t *copy_stored(fold_state *f, size_t size)
{
    pgo_rt_copy(f->out, f->in, size);
    f->in += size;
    f->out += size;
    return f->out - size;
}

typedef struct {
    pgo_rt_u64 value, count;
} __attribute__((may_alias)) pair;

/* Adds to a list of `length` pairs, and returns its new length. When the format allows no more,
 * the rarer of the newcomer and the rarest pair is left out. */
static unsigned add_value(pair *list, unsigned length, uint64_t value, uint64_t count)
{
    pair *rarest = list, *end = list + length;
    for (pair *known = list; known < end; known++) {
        if (known->value == value) {
            known->count += count;
            return length;
        }
        if (known->count < rarest->count)
            rarest = known;
    }
    if (length < PGO_RT_MAX_VALUES) {
        *end = (pair){value, count};
        return length + 1;
    }
    if (rarest->count < count)
        *rarest = (pair){value, count};
    return length;
}

/* `length` is the site's byte in the draft, which holds the stored length and gets the new one. */
static void fold_site(fold_state *f, const pgo_rt_function *function, unsigned kind, size_t site,
                      uint8_t *length)
{
    pair *list = (pair *)copy_stored(f, *length * sizeof(pair));
    pgo_rt_value *ours;
    unsigned left = pgo_rt_site_values(function, site, PGO_RT_FOR_STREAM, &ours);
    for (; left; left--, ours = ours->next) {
        uint64_t value =
            pgo_rt_translate(&f->ours, kind, ours->value, f->stored->parts[PGO_RT_RECORDS],
                             f->stored->parts[PGO_RT_VTABLES]);
        *length = (uint8_t)add_value(list, *length, value, pgo_rt_read_count(ours));
    }
    f->out = (uint8_t *)(list + *length);
}

/* Returns the size of the function's new block, which is also its first word. */
static size_t fold_block(fold_state *f, const pgo_rt_module *m, const pgo_rt_function *function)
{
    uint8_t *block = copy_stored(f, 8);
    size_t site = 0;
    for (unsigned kind = 0; kind < m->format->value_kinds; kind++) {
        size_t sites = function->site_counts[kind];
        if (!sites)
            continue;
        uint8_t *lengths = copy_stored(f, pgo_rt_kind_header_size(sites)) + 8;
        for (size_t i = 0; i < sites; i++)
            fold_site(f, function, kind, site++, &lengths[i]);
    }
    size_t size = (size_t)(f->out - block);
    *(pgo_rt_u32 *)block = (uint32_t)size;
    return size;
}

void pgo_rt_fold(pgo_rt_draft *draft, const pgo_rt_module *m, const pgo_rt_stored *stored,
                 const uint8_t *from)
{
    pgo_rt_put(&draft->sink, from, (size_t)(stored->values - from));
    fold_state f = {.stored = stored, .in = stored->values};
    pgo_rt_open_targets(&f.ours, m, m->parts[PGO_RT_RECORDS].at, m->parts[PGO_RT_VTABLES].at);
    for (size_t i = 0; i < m->records; i++) {
        const pgo_rt_function *function = pgo_rt_function_of(m, i);
        size_t our_size = pgo_rt_block_size(m, function, PGO_RT_FOR_STREAM);
        if (!our_size)
            continue;
        /* The sum of two blocks is no larger than both. */
        size_t stored_size = *(const pgo_rt_u32 *)f.in;
        f.out = pgo_rt_reserve(draft, our_size + stored_size);
        if (!f.out)
            break;
        pgo_rt_commit(draft, fold_block(&f, m, function));
    }
    pgo_rt_close_targets(&f.ours);
}
