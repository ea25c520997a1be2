/* The functions of an instrumented build. Its sections hold the records and names that it would
 * write to a raw profile, unless it leaves them to correlation. */
#include "analysis/check/build.h"

#include "binary/symbols.h"
#include "instr/correlate/correlation.h"
#include "instr/raw/format.h"

typedef struct reader {
    pgo_build *build;
    const pgo_binary *binary;
    pgo_buffer records, name_bytes;
    pgo_embedded_names names;
    unsigned version; /* the newest raw one that the records fit */
    pgo_failure *err;
} reader;

/* An object file has a section for each inline function. */
static void gather(reader *r, pgo_embedded_part part, size_t alignment, pgo_buffer *out)
{
    for (const pgo_section *s = NULL; (s = pgo_embedded_next(r->binary, part, s));) {
        pgo_put_str(out, s->stored);
        pgo_put_repeated(out, 0, -out->size % alignment);
    }
}

/* Adds the records, read as of that raw version. False at the first that makes no sense so. */
static bool add_records(reader *r, unsigned version)
{
    pgo_raw_header layout = {.version = version, .pointer_size = r->binary->is_64_bit ? 8 : 4};
    pgo_raw_describe_records(&layout);
    if (r->records.size % layout.record_size != 0)
        return false;
    bool big = r->binary->is_big_endian;
    for (size_t at = 0; at < r->records.size; at += layout.record_size) {
        const char *record = r->records.data + at;
        pgo_built_function f = {.md5 = pgo_load64(record, big),
                                .hash = pgo_load64(record + 8, big),
                                .counters = pgo_load32(record + layout.counter_count_at, big)};
        if (!f.md5 && !f.counters)
            continue; /* on Windows, records of zeros mark the ends of the section */
        const pgo_name *name = pgo_name_section_find(&r->names.section, f.md5, r->err);
        if (!name || !f.counters)
            return false;
        f.name = pgo_name_str(name);
        if (!PGO_PUSH(&r->build->functions, r->err, f))
            return false;
    }
    return true;
}

/* An executable need not state its raw version, so each is tried, from the newest down. */
static void list_records(reader *r)
{
    size_t before = r->build->functions.count;
    for (unsigned v = pgo_newest_raw_version; pgo_ok(r->err) && v >= PGO_OLDEST_RAW_VERSION; v--) {
        if (add_records(r, v)) {
            r->version = v;
            return;
        }
        r->build->functions.count = before;
    }
    pgo_failure_set_in(r->err, r->binary->path, PGO_MALFORMED,
                       "its profile records fit no raw version from %d to %u; the file is damaged, "
                       "holds only debug information, or mixes the objects of several compilers",
                       PGO_OLDEST_RAW_VERSION, pgo_newest_raw_version);
}

static void read_correlated(pgo_build *build, const pgo_binary *binary,
                            const pgo_subject_options *options, pgo_failure *err)
{
    bool has_sections = pgo_embedded_section(binary, PGO_UNLOADED_RECORDS);
    pgo_correlation correlation = {
        .max_warnings = 1, .threads = options->load.threads, .reads_all_modes = true};
    pgo_correlation_read(&correlation, binary->path,
                         has_sections ? PGO_CORRELATE_BINARY : PGO_CORRELATE_DEBUG_INFO, err);
    for (size_t i = 0; i < correlation.program.functions.count && pgo_ok(err); i++) {
        const pgo_correlated_function *f = &correlation.program.functions.items[i];
        pgo_build_list(build, (pgo_built_function){f->name, f->md5, f->hash, f->shape.counters},
                       err);
    }
    pgo_correlation_free(&correlation);
}

/* Adds the functions of any correlated objects to those from number `first` on. There can be some
 * only if those leave a part of the counters over, and even then there may be none. */
static void add_correlated(pgo_build *build, size_t first, const pgo_binary *binary,
                           const pgo_subject_options *options, pgo_failure *err)
{
    uint64_t counters = 0, size = pgo_embedded_section(binary, PGO_EMBEDDED_COUNTERS)->size;
    for (size_t i = first; i < build->functions.count; i++)
        counters += build->functions.items[i].counters;
    if (binary->is_relocatable || counters == size || 8 * counters == size)
        return;
    pgo_failure none = {0};
    read_correlated(build, binary, options, &none);
    if (none.status == PGO_NO_MEMORY)
        pgo_failure_take(err, &none);
}

static void read_sections(reader *r)
{
    gather(r, PGO_EMBEDDED_RECORDS, 8, &r->records);
    gather(r, PGO_EMBEDDED_NAMES, 1, &r->name_bytes);
    if (!r->records.size)
        return;
    if (pgo_embedded_names_read(&r->names, pgo_buffer_text(&r->name_bytes), r->records.size / 64,
                                &r->build->arena, r->err))
        list_records(r);
    else {
        pgo_failure_at(r->err, "its section of profile names");
        pgo_failure_in(r->err, r->binary->path);
    }
    pgo_embedded_names_free(&r->names);
}

/* The version word that the build would write; 0 if its symbol is stripped. */
static uint64_t version_word(const pgo_binary *binary, pgo_failure *err)
{
    pgo_symbols symbols = {0};
    pgo_str bytes = {0};
    if (pgo_symbols_read(binary, &symbols, err)) {
        const pgo_symbol *symbol = pgo_symbols_named(&symbols, "__llvm_profile_raw_version");
        if (symbol)
            bytes = pgo_binary_data(binary, symbol->address);
    }
    free(symbols.items);
    return bytes.size >= 8 ? pgo_load64(bytes.data, binary->is_big_endian) : 0;
}

static bool check_kind(const pgo_binary *binary, uint64_t word, const pgo_subject *subject,
                       pgo_failure *err)
{
    const char *built = pgo_instr_kind_name(word), *profiled = pgo_subject_kind(subject);
    if (!word || strcmp(built, profiled) == 0)
        return pgo_ok(err);
    return pgo_fail(err, PGO_INCOMPATIBLE,
                    "%s has %s instrumentation, but %s is a profile of the kind %s; %s",
                    binary->path, built, subject->label, profiled,
                    word & subject->instr->flags & PGO_FLAG_CS
                        ? "--cs chooses its context-sensitive counts"
                        : "build it with the flag that the profile was made with");
}

bool pgo_build_read_records(pgo_build *build, const pgo_binary *binary, const pgo_subject *subject,
                            const pgo_subject_options *options, pgo_failure *err)
{
    if (!pgo_embedded_section(binary, PGO_EMBEDDED_COUNTERS))
        return pgo_fail_in(err, binary->path, PGO_INCOMPATIBLE,
                           "it is not instrumented; for this profile, build today's source with %s",
                           subject->instr->flags & PGO_FLAG_IR ? "-fprofile-generate"
                                                               : "-fprofile-instr-generate");
    uint64_t word = version_word(binary, err);
    if (!check_kind(binary, word, subject, err))
        return false;
    size_t first = build->functions.count;
    reader r = {build, binary, {.err = err}, {.err = err}, .err = err};
    read_sections(&r);
    pgo_buffer_free(&r.records);
    pgo_buffer_free(&r.name_bytes);
    if (pgo_ok(err) && build->functions.count == first)
        read_correlated(build, binary, options, err);
    else if (pgo_ok(err))
        add_correlated(build, first, binary, options, err);
    pgo_build_set_lookup(build, first, binary, r.version, subject);
    /* A timestamp takes the room of counters, and a stripped build may have those. */
    for (size_t i = first; (!word || word & PGO_FLAG_TEMPORAL) && i < build->functions.count; i++)
        build->functions.items[i].counters = 0;
    return pgo_ok(err);
}
