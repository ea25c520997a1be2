#include "binary/embedded.h"

const char *pgo_embedded_section_name(const pgo_binary *binary, pgo_embedded_part part)
{
    static const struct {
        const char *usual, *coff;
    } names[] = {
        [PGO_EMBEDDED_COUNTERS] = {"__llvm_prf_cnts", ".lprfc"},
        [PGO_EMBEDDED_BITMAPS] = {"__llvm_prf_bits", ".lprfb"},
        [PGO_EMBEDDED_RECORDS] = {"__llvm_prf_data", ".lprfd"},
        [PGO_EMBEDDED_NAMES] = {"__llvm_prf_names", ".lprfn"},
        [PGO_UNLOADED_RECORDS] = {"__llvm_covdata", ".lcovd"},
        [PGO_UNLOADED_NAMES] = {"__llvm_covnames", ".lcovn"},
        [PGO_COVERAGE_MAP] = {"__llvm_covmap", ".lcovmap"},
        [PGO_COVERAGE_FUNCTIONS] = {"__llvm_covfun", ".lcovfun"},
    };
    return binary->format == PGO_BINARY_COFF ? names[part].coff : names[part].usual;
}

/* In a COFF object, what follows a "$" only orders the pieces of a section for the linker. */
static pgo_str linked_name(const pgo_binary *binary, const pgo_section *section)
{
    pgo_str name = section->name, order;
    if (binary->format == PGO_BINARY_COFF)
        pgo_str_split(section->name, '$', &name, &order);
    return name;
}

const pgo_section *pgo_embedded_next(const pgo_binary *binary, pgo_embedded_part part,
                                     const pgo_section *previous)
{
    pgo_str wanted = pgo_str_of(pgo_embedded_section_name(binary, part));
    size_t first = previous ? (size_t)(previous - binary->sections) + 1 : 0;
    for (size_t i = first; i < binary->section_count; i++)
        if (pgo_str_equal(linked_name(binary, &binary->sections[i]), wanted))
            return &binary->sections[i];
    return NULL;
}

/* Each marker is a zero byte, with which no names start. The last one reads as padding. */
static void pass_markers(pgo_embedded_content *names)
{
    while (names->bytes.size && names->bytes.data[0] == 0) {
        names->bytes = pgo_str_after(names->bytes, 1);
        names->address++;
    }
}

pgo_embedded_contents pgo_embedded_read(const pgo_binary *binary, pgo_embedded_part part,
                                        pgo_arena *arena, pgo_failure *err)
{
    size_t sections = 0, count = 0;
    for (const pgo_section *s = NULL; (s = pgo_embedded_next(binary, part, s));)
        sections++;
    pgo_embedded_content *items = PGO_ARENA_NEW(arena, pgo_embedded_content, sections, err);
    for (const pgo_section *s = NULL; items && (s = pgo_embedded_next(binary, part, s));) {
        pgo_embedded_content content = {pgo_section_content(binary, s, arena, err), s->address};
        if (part == PGO_EMBEDDED_NAMES && binary->format == PGO_BINARY_COFF)
            pass_markers(&content);
        if (content.bytes.size)
            items[count++] = content;
    }
    return (pgo_embedded_contents){items, pgo_ok(err) ? count : 0};
}
