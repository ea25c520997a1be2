/* The buffer interface, and the switches that need no file. */
#include "raw.h"

static unsigned page_size;

/* What get_size_for_buffer promised. */
static bool buffer_is_planned;
static unsigned buffer_page_size;

static int put_for_buffer(pgo_rt_sink *sink, bool plans)
{
    const pgo_rt_module *m = pgo_rt_self();
    if (!m->format)
        return -1;
    if (plans)
        pgo_rt_mark_values(m, PGO_RT_FOR_BUFFER);
    return pgo_rt_put_profile(sink, m, buffer_page_size, PGO_RT_FOR_BUFFER);
}

uint64_t __llvm_profile_get_size_for_buffer(void)
{
    pgo_rt_sink sink;
    pgo_rt_open_sink(&sink, NULL, NULL);
    buffer_is_planned = true;
    buffer_page_size = pgo_rt_core.continuous ? page_size : 0;
    put_for_buffer(&sink, true);
    return sink.size;
}

int __llvm_profile_write_buffer(char *buffer)
{
    pgo_rt_sink sink;
    pgo_rt_open_sink(&sink, pgo_rt_write_to_buffer, &buffer);
    return put_for_buffer(&sink, !buffer_is_planned);
}

void __llvm_profile_reset_counters(void)
{
    const pgo_rt_module *m = pgo_rt_self();
    pgo_rt_clear_values(m);
    pgo_rt_core.dumped = false;
    if (PGO_RT_HAS_SYSTEM && pgo_rt_core.reset_counters) {
        pgo_rt_core.reset_counters();
        return;
    }
    pgo_rt_clear_counters(m);
    pgo_rt_core.last_timestamp = 0;
}

void __llvm_profile_set_dumped(void)
{
    pgo_rt_core.dumped = true;
}

/* Among one-byte counters a slot that is not yet set has every bit set. */
void __llvm_profile_set_timestamp(uint64_t *slot)
{
    if (*slot == 0 || *slot == UINT64_MAX)
        *slot = ++pgo_rt_core.last_timestamp;
}

int __llvm_profile_is_continuous_mode_enabled(void)
{
    return pgo_rt_core.continuous;
}

void __llvm_profile_enable_continuous_mode(void)
{
    pgo_rt_core.continuous = true;
}

void __llvm_profile_disable_continuous_mode(void)
{
    pgo_rt_core.continuous = false;
}

void __llvm_profile_set_page_size(unsigned size)
{
    page_size = size < 8 || size & (size - 1) ? 0 : size;
}
