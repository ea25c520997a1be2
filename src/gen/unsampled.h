/* What a profile says of code that has no samples.
 *
 * A compiler keeps code small, and slow, if it has under a millionth of the counts. A recording of
 * some thousand samples cannot tell that from a ten-thousandth, and in the next run the same code
 * may be all that matters. What the mistake costs depends on the code. Straight-line code hardly
 * changes, but a cold loop is neither vectorized nor unrolled, and a small cold function is not
 * inlined into one: several times the instructions. So straight-line code is called cold once the
 * recording has seen nearly all of the run, and loops only after millions of samples. */
#ifndef PGO_GEN_UNSAMPLED_H
#define PGO_GEN_UNSAMPLED_H

#include "gen/conversion.h"

/* Fills the profile's symbol list. A compiler takes a function for cold if it is listed and has no
 * samples, and compiles one that is not listed as it would without a profile. */
bool pgo_conversion_list_symbols(pgo_conversion *conversion);

/* In a function that has samples, the compiler infers a count of zero for every block without one.
 * This makes `lifted` the tight loops of such functions that the flat profile would leave cold,
 * each with a count just too large for that. It also has, with a small count, all of each function
 * with a hot switch. `counted` is what the profile was made from. */
bool pgo_conversion_find_cold_loops(pgo_conversion *conversion, const pgo_spans *counted,
                                    pgo_spans *lifted);

#endif
