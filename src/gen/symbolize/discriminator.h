/* What Clang packs into the discriminator of a DWARF line.
 *
 * Usually that is a row of small numbers, lowest bits first: the base discriminator, then how many
 * times unrolling or vectorizing copied the code. On a call with a pseudo probe it is the probe. A
 * flow-sensitive discriminator is to be taken whole. */
#ifndef PGO_GEN_SYMBOLIZE_DISCRIMINATOR_H
#define PGO_GEN_SYMBOLIZE_DISCRIMINATOR_H

#include "sample/model.h"

/* Takes one number off `bits`: a lone 1 for zero, else 7 bits for one below 32, or 14 bits. */
static inline uint32_t pgo_discriminator_take(uint32_t *bits)
{
    uint32_t field = *bits;
    if (field & 1) {
        *bits >>= 1;
        return 0;
    }
    bool is_wide = field & 0x40;
    *bits >>= is_wide ? 14 : 7;
    return (field >> 1 & 0x1f) | (is_wide ? field >> 2 & 0xfe0 : 0);
}

/* A probe with this bit gives up three bits of its number to the base discriminator. */
enum { PGO_PROBE_KEEPS_BASE = 1 << 28 };

/* The location of the call probe that `at` encodes. */
static inline pgo_location pgo_probe_location(pgo_location at)
{
    uint32_t bits = pgo_location_discriminator(at);
    return pgo_location_of(bits >> 3 & (bits & PGO_PROBE_KEEPS_BASE ? 0x1fff : 0xffff), 0);
}

/* `at` as a profile of lines has it. */
static inline pgo_location pgo_base_location(pgo_location at, bool is_flow_sensitive)
{
    uint32_t bits = pgo_location_discriminator(at), line = pgo_location_line(at);
    if (is_flow_sensitive)
        return at;
    if ((bits & 7) != 7)
        return pgo_location_of(line, pgo_discriminator_take(&bits));
    return pgo_location_of(line, bits & PGO_PROBE_KEEPS_BASE ? bits >> 16 & 7 : bits >> 3 & 0xffff);
}

/* How many runs of the source line one run of the instruction stands for. */
static inline uint32_t pgo_duplication_factor(pgo_location at, bool is_flow_sensitive)
{
    uint32_t bits = pgo_location_discriminator(at);
    pgo_discriminator_take(&bits);
    uint32_t factor = pgo_discriminator_take(&bits);
    return factor && !is_flow_sensitive ? factor : 1;
}

#endif
