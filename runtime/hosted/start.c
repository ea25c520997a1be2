/* Clang links with -u__llvm_profile_runtime, which brings in this file and so the file layer.
 *
 * Start-up comes before the program's constructors, which may crash, change directory or start
 * children. But they may also choose the name, so that is final only after them. */
#include "control.h"

int __llvm_profile_runtime;

/* Programs often refer to the interface weakly, which takes nothing from an archive. These names
 * bring in the files that nothing else does. */
__asm__(".globl __llvm_profile_set_file_object, __llvm_profile_get_filename\n"
        ".globl __llvm_profile_merge_from_buffer, __llvm_profile_get_version");

static void before_constructors(void)
{
    pgo_rt_in_constructors = true;
    __llvm_profile_initialize();
}

/* Programs have the priorities from 101 on. */
PGO_RT_HOOK(".init_array.00100", before_constructors);

__attribute__((constructor)) static void after_constructors(void)
{
    pgo_rt_end_constructors();
    pgo_rt_watch_forks();
}
