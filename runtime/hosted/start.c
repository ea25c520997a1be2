/* Clang links with -u__llvm_profile_runtime, which brings in this file and so the file layer. */
#include "../core/module.h"

int __llvm_profile_runtime;

__attribute__((constructor)) static void start(void)
{
    __llvm_profile_initialize();
}
