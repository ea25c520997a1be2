#include "binary/fingerprint.h"

#include <libdeflate.h>
#include <stdio.h>

enum { PERF_BUILD_ID_SIZE = 20 };

pgo_fingerprint pgo_fingerprint_of_id(pgo_str build_id)
{
    pgo_fingerprint result = {0};
    result.size = (uint8_t)pgo_min(build_id.size, sizeof result.bytes);
    if (result.size)
        memcpy(result.bytes, build_id.data, result.size);
    return result;
}

pgo_fingerprint pgo_fingerprint_of_code(const pgo_binary *binary)
{
    uint32_t crc = 0;
    size_t size = 0;
    for (size_t i = 0; i < binary->section_count; i++) {
        const pgo_section *section = &binary->sections[i];
        if (!section->is_code || section->stored.size == 0)
            continue;
        crc = libdeflate_crc32(crc, section->stored.data, section->stored.size);
        size += section->stored.size;
    }
    crc = htobe32(crc);
    pgo_fingerprint result = pgo_fingerprint_of_id((pgo_str){(char *)&crc, size ? sizeof crc : 0});
    result.is_checksum = size != 0;
    return result;
}

pgo_fingerprint pgo_fingerprint_of(const pgo_binary *binary)
{
    return binary->build_id.size ? pgo_fingerprint_of_id(binary->build_id)
                                 : pgo_fingerprint_of_code(binary);
}

static bool says_nothing(const pgo_fingerprint *fingerprint)
{
    static const char zeros[PERF_BUILD_ID_SIZE];
    return !fingerprint->is_checksum && memcmp(fingerprint->bytes, zeros, sizeof zeros) == 0;
}

pgo_build_match pgo_fingerprint_compare(const pgo_fingerprint *a, const pgo_fingerprint *b)
{
    if (a->is_checksum != b->is_checksum || says_nothing(a) || says_nothing(b))
        return PGO_BUILD_UNKNOWN;
    return memcmp(a->bytes, b->bytes, PERF_BUILD_ID_SIZE) == 0 ? PGO_BUILD_SAME : PGO_BUILD_OTHER;
}

pgo_build_match pgo_binary_is_build(const pgo_binary *binary, const pgo_fingerprint *fingerprint)
{
    pgo_fingerprint own = fingerprint->is_checksum ? pgo_fingerprint_of_code(binary)
                                                   : pgo_fingerprint_of_id(binary->build_id);
    return pgo_fingerprint_compare(&own, fingerprint);
}

pgo_fingerprint_text pgo_describe_fingerprint(const pgo_fingerprint *fingerprint)
{
    if (fingerprint->size == 0)
        return (pgo_fingerprint_text){"no build id"};
    pgo_fingerprint_text result;
    char *end = stpcpy(result.text, fingerprint->is_checksum ? "code checksum " : "build id ");
    for (size_t i = 0; i < fingerprint->size; i++)
        end += snprintf(end, 3, "%02x", (uint8_t)fingerprint->bytes[i]);
    return result;
}
