#include "fold.h"

#include "../merge/targets.h"

typedef struct {
    const pgo_rt_stored *stored;
    pgo_rt_targets ours;
    const uint8_t *in;
    uint8_t *out;
} fold_state;

static uint8_t *carry_over(fold_state *f, size_t size)
{
    pgo_rt_copy(f->out, f->in, size);
    f->in += size;
    f->out += size;
    return f->out - size;
}

/* Adds to `length` pairs of value and count, and returns their new length. When the format allows
 * no more, the rarer of the newcomer and the rarest pair is left out. */
static unsigned add_value(pgo_rt_u64 *pairs, unsigned length, uint64_t value, uint64_t count)
{
    pgo_rt_u64 *place = pairs, *end = pairs + 2 * length;
    for (pgo_rt_u64 *pair = pairs; pair < end; pair += 2) {
        if (pair[0] == value) {
            pair[1] += count;
            return length;
        }
        if (pair[1] < place[1])
            place = pair;
    }
    if (length < PGO_RT_MAX_VALUES) {
        place = end;
        length++;
    } else if (place[1] >= count) {
        return length;
    }
    place[0] = value;
    place[1] = count;
    return length;
}

static void fold_site(fold_state *f, const pgo_rt_function *function, unsigned kind, size_t site,
                      uint8_t *length)
{
    uint8_t *pairs = carry_over(f, 16 * (size_t)*length);
    pgo_rt_value *ours;
    for (unsigned n = pgo_rt_site_values(function, site, PGO_RT_FOR_STREAM, &ours); n--;
         ours = ours->next) {
        uint64_t value =
            pgo_rt_translate(&f->ours, kind, ours->value, f->stored->parts[PGO_RT_RECORDS],
                             f->stored->parts[PGO_RT_VTABLES]);
        *length = (uint8_t)add_value((pgo_rt_u64 *)pairs, *length, value, pgo_rt_read_count(ours));
    }
    f->out = pairs + 16 * (size_t)*length;
}

static size_t fold_block(fold_state *f, const pgo_rt_module *m, const pgo_rt_function *function)
{
    uint8_t *block = carry_over(f, 8);
    size_t site = 0;
    for (unsigned kind = 0; kind < m->format->value_kinds; kind++) {
        size_t sites = function->site_counts[kind];
        if (!sites)
            continue;
        uint8_t *lengths = carry_over(f, pgo_rt_kind_header_size(sites)) + 8;
        for (size_t i = 0; i < sites; i++)
            fold_site(f, function, kind, site++, &lengths[i]);
    }
    return *(pgo_rt_u32 *)block = (uint32_t)(f->out - block);
}

void pgo_rt_fold(pgo_rt_draft *draft, const pgo_rt_module *m, const pgo_rt_stored *stored,
                 const uint8_t *from)
{
    pgo_rt_put(&draft->sink, from, (size_t)(stored->values - from));
    fold_state f = {.stored = stored, .in = stored->values};
    pgo_rt_open_targets(&f.ours, m, m->parts[PGO_RT_RECORDS].at, m->parts[PGO_RT_VTABLES].at);
    for (size_t i = 0; i < m->records; i++) {
        const pgo_rt_function *function = pgo_rt_function_of(m, i);
        size_t ours = pgo_rt_block_size(m, function, PGO_RT_FOR_STREAM);
        if (!ours)
            continue;
        if (!(f.out = pgo_rt_reserve(draft, ours + *(const pgo_rt_u32 *)f.in)))
            break;
        pgo_rt_commit(draft, fold_block(&f, m, function));
    }
    pgo_rt_close_targets(&f.ours);
}
