/* For programs without an operating system. Linked only where it is used. */
#include "raw.h"

int pgo_rt_write_profile(pgo_rt_writer *write, void *context)
{
    const pgo_rt_module *m = pgo_rt_self();
    if (!m->format)
        return -1;
    pgo_rt_sink sink;
    pgo_rt_open_sink(&sink, write, context);
    pgo_rt_mark_values(m, PGO_RT_FOR_STREAM);
    return pgo_rt_put_profile(&sink, m, 0, PGO_RT_FOR_STREAM);
}

void pgo_rt_give_memory(void *memory, size_t size)
{
    size_t skip = pgo_rt_padding((uintptr_t)memory, 8);
    if (size < skip + 16)
        return;
    pgo_rt_fill(memory, size, 0);
    pgo_rt_open_chunk((uint8_t *)memory + skip, size - skip);
}

/* For targets that it does not know to have a linker's section bounds, an older Clang announces
 * each record and the names from a constructor. The bounds already say where they are. */

void __llvm_profile_register_function(void *record)
{
    (void)record;
}

void __llvm_profile_register_names_function(void *names, uint64_t size)
{
    (void)names;
    (void)size;
}
