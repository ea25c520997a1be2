/* For programs that put a profile together themselves. */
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

__attribute__((noinline)) static uint8_t *bound(unsigned part, bool is_end)
{
    pgo_rt_span sections[PGO_RT_PARTS];
    pgo_rt_find_sections(sections);
    return sections[part].at + (is_end ? sections[part].size : 0);
}

/* NOLINTBEGIN(bugprone-macro-parentheses): a type */
#define BOUNDS(type, name, part)                                                                   \
    type *__llvm_profile_begin_##name(void)                                                        \
    {                                                                                              \
        return (type *)bound(part, false);                                                         \
    }                                                                                              \
    type *__llvm_profile_end_##name(void)                                                          \
    {                                                                                              \
        return (type *)bound(part, true);                                                          \
    }

BOUNDS(const void, data, PGO_RT_RECORDS)
BOUNDS(const char, names, PGO_RT_NAMES)
BOUNDS(char, counters, PGO_RT_COUNTERS)
BOUNDS(char, bitmap, PGO_RT_BITMAP)
BOUNDS(const void, vtables, PGO_RT_VTABLES)
BOUNDS(const char, vtabnames, PGO_RT_VTABLE_NAMES)
/* NOLINTEND(bugprone-macro-parentheses) */
