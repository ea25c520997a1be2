#include "defaults.h"

int64_t pgo_rt_no_bias = 0;

extern int64_t __llvm_profile_counter_bias __attribute__((weak, alias("pgo_rt_no_bias")));
extern int64_t __llvm_profile_bitmap_bias __attribute__((weak, alias("pgo_rt_no_bias")));

__attribute__((weak)) const char __llvm_profile_filename[] = "";
