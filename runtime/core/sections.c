/* For programs that put a profile together themselves. Linked only where it is used. */
#include "module.h"

uint64_t __llvm_profile_magic = PGO_RT_MAGIC;
uint64_t __llvm_profile_version;

uint64_t __llvm_profile_get_magic(void)
{
    return __llvm_profile_magic;
}

uint64_t __llvm_profile_get_version(void)
{
    return __llvm_profile_version = pgo_rt_self()->version;
}

__attribute__((constructor(101))) static void publish_version(void)
{
    __llvm_profile_get_version();
}

/* NOLINTBEGIN(bugprone-macro-parentheses): a type */
#define BOUNDS(type, name, part)                                                                   \
    type *__llvm_profile_begin_##name(void)                                                        \
    {                                                                                              \
        return (type *)pgo_rt_sections[part].start;                                                \
    }                                                                                              \
    type *__llvm_profile_end_##name(void)                                                          \
    {                                                                                              \
        return (type *)pgo_rt_sections[part].stop;                                                 \
    }

BOUNDS(const void, data, PGO_RT_RECORDS)
BOUNDS(const char, names, PGO_RT_NAMES)
BOUNDS(char, counters, PGO_RT_COUNTERS)
BOUNDS(char, bitmap, PGO_RT_BITMAP)
BOUNDS(const void, vtables, PGO_RT_VTABLES)
BOUNDS(const char, vtabnames, PGO_RT_VTABLE_NAMES)
/* NOLINTEND(bugprone-macro-parentheses) */
