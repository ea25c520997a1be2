/* One profile from several binaries: those that were named, or all that can be found.
 *
 * A first reading of the recordings only lists the files that samples fell in. Each binary is then
 * converted by itself, in another reading, and the profiles are summed. So only one binary is open
 * at a time, and the reader's inner loop keeps to one range of addresses.
 *
 * The branches of one sample may touch several binaries, and count in each. In the account the
 * sample belongs to the one in which it was taken, so that the parts add up. */
#ifndef PGO_GEN_WHOLE_PROGRAM_H
#define PGO_GEN_WHOLE_PROGRAM_H

#include "gen/conversion.h"

/* Fills the profile and the account of `whole`, which has no binary of its own. */
bool pgo_convert_whole_program(pgo_conversion *whole);

#endif
