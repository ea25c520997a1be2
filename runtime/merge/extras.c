/* Rarely used parts of compiler-rt's interface. They are linked only where they are called. */
#include "../core/raw.h"

#pragma GCC diagnostic ignored "-Wmissing-prototypes"

/* ---- Profiles of sections other than the module's own, as kernels and boot loaders write ----- */

static int write_sections(char *buffer, const void *const bounds[2 * PGO_RT_PARTS], size_t *size)
{
    pgo_rt_module m;
    pgo_rt_fill(&m, sizeof m, 0);
    for (unsigned i = 0; i < PGO_RT_PARTS; i++, bounds += 2) {
        m.parts[i].at = (uint8_t *)bounds[0];
        m.parts[i].size = (uintptr_t)bounds[1] - (uintptr_t)bounds[0];
    }
    pgo_rt_describe(&m);
    pgo_rt_sink sink;
    pgo_rt_open_sink(&sink, buffer ? pgo_rt_write_to_buffer : NULL, &buffer);
    int status = m.format ? pgo_rt_put_profile(&sink, &m, 0, PGO_RT_NO_VALUES) : -1;
    *size = sink.size;
    return status;
}

uint64_t __llvm_profile_get_size_for_buffer_internal(const void *data, const void *data_end,
                                                     const char *counters, const char *counters_end,
                                                     const char *bitmap, const char *bitmap_end,
                                                     const char *names, const char *names_end,
                                                     const void *vtables, const void *vtables_end,
                                                     const char *vnames, const char *vnames_end)
{
    const void *bounds[] = {data,  data_end,  counters, counters_end, bitmap, bitmap_end,
                            names, names_end, vtables,  vtables_end,  vnames, vnames_end};
    size_t size;
    write_sections(NULL, bounds, &size);
    return size;
}

int __llvm_profile_write_buffer_internal(char *buffer, const void *data, const void *data_end,
                                         const char *counters, const char *counters_end,
                                         const char *bitmap, const char *bitmap_end,
                                         const char *names, const char *names_end)
{
    const void *bounds[] = {data,  data_end,  counters, counters_end, bitmap, bitmap_end,
                            names, names_end, NULL,     NULL,         NULL,   NULL};
    size_t size;
    return write_sections(buffer, bounds, &size);
}

/* ---- Sizes, for programs that copy the sections themselves ----------------------------------- */

static size_t record_size(void)
{
    const pgo_rt_format *format = pgo_rt_self()->format;
    return format ? format->record_size : 1;
}

size_t __llvm_profile_counter_entry_size(void)
{
    return pgo_rt_has_byte_counters(pgo_rt_self()) ? 1 : 8;
}

uint64_t __llvm_profile_get_num_data(const char *begin, const char *end)
{
    return ((size_t)(end - begin) + record_size() - 1) / record_size();
}

uint64_t __llvm_profile_get_data_size(const char *begin, const char *end)
{
    return __llvm_profile_get_num_data(begin, end) * record_size();
}

uint64_t __llvm_profile_get_num_counters(const char *begin, const char *end)
{
    return (size_t)(end - begin) / __llvm_profile_counter_entry_size();
}

uint64_t __llvm_profile_get_counters_size(const char *begin, const char *end)
{
    return (size_t)(end - begin);
}

uint8_t __llvm_profile_get_num_padding_bytes(uint64_t size)
{
    return (uint8_t)pgo_rt_padding((size_t)size, 8);
}

/* ---- Walking and editing records, for programs that make up value sites ---------------------- */

static pgo_rt_function *function_in(const void *record)
{
    return pgo_rt_function_in(pgo_rt_self()->format, record);
}

const void *__llvm_profile_iterate_data(const char *record)
{
    return record + record_size();
}

void *__llvm_get_function_addr(const void *record)
{
    return (void *)function_in(record)->address;
}

void __llvm_profile_set_num_value_sites(void *record, uint32_t kind, uint16_t sites)
{
    function_in(record)->site_counts[kind] = sites;
}
