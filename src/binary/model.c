#include "binary/model.h"

const pgo_section *pgo_binary_section(const pgo_binary *binary, const char *name)
{
    for (size_t i = 0; i < binary->section_count; i++)
        if (pgo_str_is(binary->sections[i].name, name))
            return &binary->sections[i];
    return NULL;
}

static pgo_str bytes_at(const pgo_binary *binary, uint64_t address, bool wants_code)
{
    for (size_t i = 0; i < binary->section_count; i++) {
        const pgo_section *section = &binary->sections[i];
        if ((wants_code ? section->is_code : section->is_loaded) &&
            address - section->address < section->stored.size)
            return pgo_str_after(section->stored, address - section->address);
    }
    return (pgo_str){"", 0};
}

pgo_str pgo_binary_data(const pgo_binary *binary, uint64_t address)
{
    return bytes_at(binary, address, false);
}

pgo_str pgo_binary_code(const pgo_binary *binary, uint64_t address)
{
    return bytes_at(binary, address, true);
}

bool pgo_binary_blame_path(const char *path, pgo_failure *err)
{
    if (pgo_ok(err))
        return true;
    if (err->status == PGO_TRUNCATED || err->status == PGO_MALFORMED) {
        err->heading = "truncated or malformed object";
        pgo_failure_advise(err, "copy or build the file again");
    }
    pgo_failure_in(err, path);
    return false;
}

bool pgo_binary_blame(const pgo_binary *binary, pgo_failure *err)
{
    return pgo_binary_blame_path(binary->path, err);
}
