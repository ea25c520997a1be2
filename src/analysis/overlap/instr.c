#include "analysis/overlap/instr.h"

#include "analysis/overlap/instr_figures.h"
#include "base/hash.h"
#include "base/map.h"
#include "base/same_file.h"
#include "instr/reader.h"
#include "instr/sites.h"

static void add_sums(pgo_overlap_amounts *sums, const pgo_record *record)
{
    uint64_t sum = 0;
    for (uint32_t i = 0; i < record->shape.counters; i++)
        sum += record->counters[i];
    sums->of[PGO_EDGES] += (double)sum;
    const pgo_site *site = record->sites;
    for (unsigned kind = 0; kind < PGO_VALUE_KINDS; kind++) {
        sum = 0;
        for (uint32_t s = 0; s < record->shape.sites[kind]; s++, site++)
            for (uint32_t v = 0; v < site->count; v++)
                sum += site->values[v].count;
        sums->of[1 + kind] += (double)sum;
    }
}

static bool sum_profile(pgo_encoded_profile *profile, const pgo_instr_overlap_options *options,
                        pgo_overlap_amounts *sums, pgo_failure *err)
{
    pgo_instr_reader reader = {0};
    if (pgo_instr_reader_open_as(&reader, &profile->source, false, pgo_load_sharing(&options->load),
                                 err))
        while (pgo_instr_reader_next(&reader))
            if (!(reader.flags & PGO_FLAG_IR) ||
                pgo_is_cs_hash(reader.record.hash) == options->context_sensitive)
                add_sums(sums, &reader.record);
    pgo_instr_reader_close(&reader);
    pgo_failure_in(err, profile->label);
    return pgo_ok(err);
}

static double shared_part(const pgo_overlap_figures *c, unsigned measure, uint64_t base,
                          uint64_t test)
{
    if (c->base.of[measure] < 1 || c->test.of[measure] < 1)
        return 0;
    double a = (double)base / c->base.of[measure], b = (double)test / c->test.of[measure];
    return a < b ? a : b;
}

/* Both sites are sorted by value. */
static double shared_values(const pgo_overlap_figures *c, unsigned measure, const pgo_site *base,
                            const pgo_site *test)
{
    double shared = 0;
    for (uint32_t b = 0, t = 0; b < base->count && t < test->count;) {
        int order = pgo_compare(base->values[b].value, test->values[t].value);
        if (order == 0)
            shared += shared_part(c, measure, base->values[b].count, test->values[t].count);
        b += order <= 0;
        t += order >= 0;
    }
    return shared;
}

/* The records have the same numbers of counters and sites. */
static void add_overlap(pgo_overlap_figures *c, const pgo_record *base, const pgo_record *test)
{
    double shared = 0;
    for (uint32_t i = 0; i < test->shape.counters; i++)
        shared += shared_part(c, PGO_EDGES, base->counters[i], test->counters[i]);
    c->overlap.of[PGO_EDGES] += shared;
    size_t site = 0;
    for (unsigned kind = 0; kind < PGO_VALUE_KINDS; kind++) {
        for (uint32_t s = 0; s < test->shape.sites[kind]; s++, site++) {
            pgo_site_sort_by_value(base->sites[site].values, base->sites[site].count);
            pgo_site_sort_by_value(test->sites[site].values, test->sites[site].count);
            c->overlap.of[1 + kind] +=
                shared_values(c, 1 + kind, &base->sites[site], &test->sites[site]);
        }
    }
}

static void add_share(pgo_overlap_amounts *shares, const pgo_overlap_amounts *function,
                      const pgo_overlap_amounts *program)
{
    shares->entries++;
    for (unsigned m = 0; m < PGO_MEASURES; m++)
        if (program->of[m] >= 1)
            shares->of[m] += function->of[m] / program->of[m];
}

static bool is_singled_out(const pgo_instr_reader *test, const pgo_instr_overlap_options *options)
{
    for (uint32_t i = 0; i < test->record.shape.counters; i++)
        if (test->record.counters[i] >= options->value_cutoff)
            return true;
    return options->function && *options->function &&
           pgo_str_contains(test->name, pgo_str_of(options->function));
}

static bool have_one_shape(const pgo_record *a, const pgo_record *b)
{
    return a->shape.counters == b->shape.counters &&
           memcmp(a->shape.sites, b->shape.sites, sizeof a->shape.sites) == 0;
}

/* A profile, and its records after the first of each name: thousands of programs have a `main`. */
typedef struct lookup {
    pgo_instr_profile *profile;
    pgo_map namesakes; /* from namesake_key to the record */
} lookup;

static uint64_t namesake_key(const pgo_record *first, uint64_t hash)
{
    return pgo_hash_pair((uintptr_t)first, hash);
}

static bool list_namesakes(lookup *base, pgo_failure *err)
{
    for (size_t i = 0; i < base->profile->functions.count; i++) {
        const pgo_record *first = base->profile->functions.items[i].records;
        for (const pgo_record *record = first->next; record; record = record->next) {
            uint64_t *slot =
                pgo_map_insert(&base->namesakes, namesake_key(first, record->hash), err);
            if (!slot)
                return false;
            *slot = (uintptr_t)record;
        }
    }
    return true;
}

static const pgo_record *find_by_hash(const lookup *base, const pgo_record *first, uint64_t hash)
{
    if (first->hash == hash)
        return first;
    const uint64_t *found = pgo_map_find(&base->namesakes, namesake_key(first, hash));
    return found ? (const pgo_record *)(uintptr_t)*found : NULL;
}

static void compare_record(pgo_overlap_figures *program, const lookup *known,
                           const pgo_instr_reader *test, const pgo_instr_overlap_options *options,
                           pgo_json *json)
{
    pgo_overlap_figures function = {0};
    add_sums(&function.test, &test->record);
    const pgo_name *name = pgo_names_find(known->profile->names,
                                          test->md5 ? test->md5 : pgo_md5(test->name), test->name);
    const pgo_record *first = name ? name->data : NULL;
    const pgo_record *base = first ? find_by_hash(known, first, test->record.hash) : NULL;
    if (!first) {
        add_share(&program->unique, &function.test, &program->test);
    } else if (function.test.of[PGO_EDGES] < 1) {
        program->overlap.entries++;
    } else if (!base || !have_one_shape(base, &test->record)) {
        add_share(&program->mismatch, &function.test, &program->test);
    } else {
        program->overlap.entries++;
        add_overlap(program, base, &test->record);
        if (!is_singled_out(test, options))
            return;
        add_sums(&function.base, base);
        add_overlap(&function, base, &test->record);
        function.overlap.entries = base->shape.counters;
        pgo_put_function_overlap(json, test->name, base->hash, &function, options->as_json);
    }
}

static void compare_profiles(pgo_overlap_figures *program, pgo_encoded_profile *base,
                             pgo_encoded_profile *test, const pgo_instr_overlap_options *options,
                             pgo_json *json)
{
    pgo_buffer *out = json->out;
    lookup known = {pgo_decode_instr(base, &options->load, out->err)};
    pgo_instr_reader reader = {0};
    if (known.profile && list_namesakes(&known, out->err) &&
        pgo_instr_reader_open_as(&reader, &test->source, false, pgo_load_sharing(&options->load),
                                 out->err))
        while (pgo_instr_reader_next(&reader))
            compare_record(program, &known, &reader, options, json);
    pgo_instr_reader_close(&reader);
    pgo_map_free(&known.namesakes);
    pgo_instr_profile_free(known.profile);
    if (options->as_json)
        return;
    pgo_putf(out,
             "Profile overlap information for base_profile: %s and test_profile: %s\n"
             "Program level:\n",
             base->label, test->label);
    pgo_put_overlap(out, program, "functions");
}

static void compare_as_json(pgo_overlap_figures *program, pgo_encoded_profile *base,
                            pgo_encoded_profile *test, const pgo_instr_overlap_options *options,
                            pgo_json *json)
{
    pgo_json_open_answer(json, "overlap");
    pgo_json_string(json, "base", base->label);
    pgo_json_string(json, "test", test->label);
    pgo_json_string(json, "kind", "instrumented");
    pgo_json_open(json, "details", '[');
    compare_profiles(program, base, test, options, json);
    pgo_json_close(json, ']');
    pgo_put_overlap_json(json, program);
    pgo_json_open(json, "functions", '{');
    pgo_json_u64(json, "both", program->overlap.entries);
    pgo_json_u64(json, "mismatched", program->mismatch.entries);
    pgo_json_u64(json, "test_only", program->unique.entries);
    pgo_json_close(json, '}');
    pgo_json_close(json, '}');
}

bool pgo_instr_overlap(pgo_encoded_profile *base, pgo_encoded_profile *test,
                       const pgo_instr_overlap_options *options, pgo_buffer *out)
{
    pgo_overlap_figures program = {0};
    struct stat then, now; /* the base is opened twice */
    bool is_watched = base->source.is_file && stat(base->label, &then) == 0;
    if (sum_profile(base, options, &program.base, out->err) &&
        sum_profile(test, options, &program.test, out->err)) {
        pgo_json json = {.out = out};
        if (options->as_json)
            compare_as_json(&program, base, test, options, &json);
        else if (program.base.of[PGO_EDGES] < 1 || program.test.of[PGO_EDGES] < 1)
            pgo_warn(options->load.observer, "Sum of edge counts for profile %s is 0.",
                     (program.base.of[PGO_EDGES] < 1 ? base : test)->label);
        else
            compare_profiles(&program, base, test, options, &json);
    }
    if (is_watched && stat(base->label, &now) == 0)
        pgo_check_unwritten(base->label, &then, &now, out->err);
    return pgo_ok(out->err);
}
