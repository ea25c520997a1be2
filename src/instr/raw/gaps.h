/* The parts of a module's counters and bitmaps that no record describes.
 *
 * A gap that is untouched is harmless: padding, or the counters of a body that the linker did not
 * keep. One that holds a count belongs to a function whose record is somewhere else, as happens
 * when only some objects of a program are correlated. To go on would lose that function. */
#ifndef PGO_INSTR_RAW_GAPS_H
#define PGO_INSTR_RAW_GAPS_H

#include "instr/raw/format.h"

/* Indexes of counters, or of bitmap bytes. */
typedef struct pgo_raw_range {
    uint32_t start, end;
    /* A gap among one-byte counters that ends with a page. pgokit's runtime pads to there, and
     * zeros look like blocks that ran. So if all of such a gap has run, none of it is a count. */
    bool may_be_padding;
} pgo_raw_range;

typedef PGO_VEC(pgo_raw_range) pgo_raw_ranges;

/* Start with all zero, and give it every record. Until it is finished, it lists what they cover. */
typedef struct pgo_raw_gaps {
    pgo_raw_ranges counters, bitmaps;
} pgo_raw_gaps;

/* Records mostly follow one another, so the list stays short. */
static inline bool pgo_raw_ranges_add(pgo_raw_ranges *ranges, uint32_t start, uint32_t end,
                                      pgo_failure *err)
{
    if (ranges->count == 0 || ranges->items[ranges->count - 1].end != start)
        return PGO_PUSH(ranges, err, (pgo_raw_range){start, end});
    ranges->items[ranges->count - 1].end = end;
    return true;
}

static inline bool pgo_raw_gaps_cover(pgo_raw_gaps *gaps, const pgo_raw_header *header,
                                      const pgo_raw_record *owner, pgo_failure *err)
{
    uint32_t counter = owner->first_counter, byte = owner->first_bitmap_byte;
    if (owner->shape.bitmap_bytes &&
        !pgo_raw_ranges_add(&gaps->bitmaps, byte, byte + owner->shape.bitmap_bytes, err))
        return false;
    return pgo_raw_ranges_add(&gaps->counters, counter - header->timestamp_size,
                              counter + owner->shape.counters, err);
}

/* Afterwards it lists the gaps, in rising order. */
bool pgo_raw_gaps_finish(pgo_raw_gaps *gaps, const pgo_raw_header *header, pgo_failure *err);

/* Whether the gaps hold a count, given the section of the counters or that of the bitmaps. */
bool pgo_raw_gaps_have_counts(const pgo_raw_gaps *gaps, const pgo_raw_header *header,
                              const uint8_t *counters);
bool pgo_raw_gaps_have_bits(const pgo_raw_gaps *gaps, const uint8_t *bitmaps);

/* Leaves it ready for another module. */
void pgo_raw_gaps_free(pgo_raw_gaps *gaps);

#endif
