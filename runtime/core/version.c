/* The default of the variable in which a compiler states its raw version and kind.
 *
 * Records of versions 9 and 10 look alike unless they have bitmaps, so the archive for Clang 18
 * differs from the other in this one number. That settles it where the module's file does not name
 * its compiler: see hosted/producer.h. */
#include <stdint.h>

#ifndef PGO_RT_ASSUMED_VERSION
#define PGO_RT_ASSUMED_VERSION 10
#endif

#pragma GCC visibility push(hidden)

const uint64_t pgo_rt_assumed_version = PGO_RT_ASSUMED_VERSION;

/* The two addresses are equal exactly when the compiler stated nothing. */
extern const uint64_t __llvm_profile_raw_version
    __attribute__((weak, alias("pgo_rt_assumed_version")));

#pragma GCC visibility pop
