/* `llvm-cov gcov` reads GCC's formats, which are not ours. */
#ifndef CLI_LLVM_COV_GCOV_H
#define CLI_LLVM_COV_GCOV_H

#include "base/failure.h"

/* Becomes the next llvm-cov on the PATH, with the same arguments. Returns only on failure. */
bool cli_hand_on_gcov(char **argv, pgo_failure *err);

#endif
