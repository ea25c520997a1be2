/* Variables that a compiler defines only under some flags. Each has a weak definition here, which
 * the compiler's replaces. */
#ifndef PGO_RT_DEFAULTS_H
#define PGO_RT_DEFAULTS_H

#include "../core/base.h"

#pragma GCC visibility push(hidden)

/* The name compiled in, or "". */
extern const char __llvm_profile_filename[];

/* What code built with -fprofile-continuous adds to addresses. Otherwise each is pgo_rt_no_bias. */
extern int64_t __llvm_profile_counter_bias, __llvm_profile_bitmap_bias, pgo_rt_no_bias;

#pragma GCC visibility pop

#endif
