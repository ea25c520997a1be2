#include "merge/instr/supplement.h"

#include "base/hash.h"
#include "instr/summary.h"
#include "profile/static_names.h"
#include "sample/list.h"
#include "sample/read.h"

#include <strings.h>

static const char unique_mark[] = ".__uniq.";

/* What the samples say of a function of the instrumented profile, wherever it was inlined. */
typedef struct evidence {
    uint64_t entries, max;
} evidence;

typedef struct thresholds {
    uint64_t hot, cold;
} thresholds;

/* In `aliases`: several static functions have this name. */
#define AMBIGUOUS UINT64_MAX

typedef struct supplementer {
    pgo_instr_profile *profile;
    const pgo_supplement_options *options;
    const pgo_sample_profile *samples;
    thresholds trained, sampled;
    evidence *evidence; /* for each function */
    pgo_map names;      /* the MD5 of a function's name -> one more than its place */
    pgo_map aliases;    /* the same for the names that static functions have in the samples */
    uint64_t *md5s;     /* of the samples' names, by id; 0 until needed */
    pgo_failure *err;
} supplementer;

/* Splits "dir/file.c;name". Only a source file's extension tells that from any other semicolon. */
static bool split_static(pgo_str name, pgo_str *file, pgo_str *rest)
{
    static const char *const endings[] = {".cpp", "cc", ".c", ".hpp", ".h"};
    for (size_t at = 0; at + 1 < name.size; at++) {
        for (size_t i = 0; name.data[at] == ';' && i < PGO_COUNT(endings); i++) {
            size_t size = strlen(endings[i]);
            if (at >= size && strncasecmp(name.data + at - size, endings[i], size) == 0) {
                *file = (pgo_str){name.data, at};
                *rest = pgo_str_after(name, at + 1);
                return true;
            }
        }
    }
    return false;
}

static bool add_alias(supplementer *s, size_t place, bool samples_are_unique, pgo_buffer *alias)
{
    pgo_str file, name;
    if (!split_static(pgo_name_str(s->profile->functions.items[place].name), &file, &name))
        return true;
    const char *mark = memmem(name.data, name.size, unique_mark, strlen(unique_mark));
    alias->size = 0;
    pgo_put_bytes(alias, name.data,
                  mark && !samples_are_unique ? (size_t)(mark - name.data) : name.size);
    if (!mark && samples_are_unique)
        pgo_put_unique_suffix(alias, file);
    uint64_t *known = pgo_map_insert(&s->aliases, pgo_md5(pgo_buffer_text(alias)), s->err);
    if (known)
        *known = *known ? AMBIGUOUS : place + 1;
    return known != NULL;
}

static bool index_names(supplementer *s, const pgo_sample_contexts *sampled)
{
    bool samples_are_unique = false;
    for (size_t i = 0; i < sampled->count && !samples_are_unique; i++)
        samples_are_unique = strstr(sampled->items[i]->node.name->text, unique_mark) != NULL;
    pgo_buffer alias = {.err = s->err};
    for (size_t i = 0; i < s->profile->functions.count && pgo_ok(s->err); i++) {
        const pgo_function *function = &s->profile->functions.items[i];
        if (function->records->next) /* the samples cannot say which of them ran */
            continue;
        uint64_t *place = pgo_map_insert(&s->names, function->name->md5, s->err);
        if (place && add_alias(s, i, samples_are_unique, &alias))
            *place = i + 1;
    }
    pgo_buffer_free(&alias);
    return pgo_ok(s->err);
}

/* A callee without a record was inlined before instrumentation, so it is part of `owner`. */
static void gather(supplementer *s, const pgo_sample_node *node, bool is_inlined, evidence *owner)
{
    uint64_t *md5 = &s->md5s[node->name->id];
    if (!*md5)
        *md5 = pgo_sample_name_md5(node->name);
    const uint64_t *place = pgo_map_find(&s->names, *md5);
    if (!place)
        place = pgo_map_find(&s->aliases, *md5);
    uint64_t entries = pgo_sample_entry_count(node, s->samples->traits.has_contexts);
    if (place && *place != AMBIGUOUS)
        owner = &s->evidence[*place - 1];
    else if (place && !is_inlined &&
             pgo_max(entries, pgo_sample_max_count(node)) >= s->sampled.cold)
        pgo_warn(s->options->observer,
                 "Static function %s has multiple promoted names, cannot adjust profile.",
                 node->name->text);
    if (owner && place)
        owner->entries = pgo_add_saturating(owner->entries, entries);
    for (uint32_t i = 0; owner && i < node->lines.count; i++)
        owner->max = pgo_max(owner->max, node->lines.items[i].count);
    for (uint32_t i = 0; i < node->callees.count; i++)
        gather(s, node->callees.items[i], true, owner);
}

static void scale(pgo_record *record, uint64_t to, uint64_t from)
{
    for (uint32_t i = 0; i < record->shape.counters; i++)
        record->counters[i] =
            pgo_min(pgo_mul_saturating(record->counters[i], to) / from, PGO_MAX_COUNT);
    for (size_t i = 0; i < pgo_site_count(&record->shape); i++) {
        const pgo_site *site = &record->sites[i];
        for (uint32_t v = 0; v < site->count; v++)
            site->values[v].count = pgo_mul_saturating(site->values[v].count, to) / from;
    }
}

static void correct(const supplementer *s, pgo_record *record, bool is_hot)
{
    enum { MARGIN = 3 }; /* how many times the threshold the largest count becomes */
    uint64_t max = 0, zeros = 0;
    for (uint32_t i = 0; i < record->shape.counters; i++) {
        max = pgo_max(max, record->counters[i]);
        zeros += record->counters[i] == 0;
    }
    if (max > s->trained.cold || record->shape.counters < s->options->least_counters)
        return;
    uint64_t goal = pgo_mul_saturating(is_hot ? s->trained.hot : s->trained.cold, MARGIN);
    if (max == 0 || (float)zeros / (float)record->shape.counters > (float)s->options->zero_share)
        record->counters[0] = is_hot ? PGO_PSEUDO_HOT : PGO_PSEUDO_WARM;
    else if (goal > max)
        scale(record, goal, max);
}

static bool find_trained_thresholds(supplementer *s)
{
    static const uint32_t cutoffs[] = {PGO_HOT_CUTOFF, PGO_COLD_CUTOFF};
    pgo_cutoff_entry entries[2];
    pgo_instr_summary summary = {0};
    for (size_t i = 0; i < s->profile->functions.count && pgo_ok(s->err); i++)
        for (const pgo_record *r = s->profile->functions.items[i].records; r; r = r->next)
            pgo_instr_summary_add(&summary, r, true, s->err);
    if (pgo_ok(s->err) &&
        pgo_histogram_cutoffs(&summary.histogram, summary.total, cutoffs, 2, entries, s->err))
        s->trained = (thresholds){entries[0].min_count,
                                  s->options->cold ? s->options->cold : entries[1].min_count};
    pgo_instr_summary_free(&summary);
    return pgo_ok(s->err);
}

static void supplement(supplementer *s, const pgo_sample_summary *summary)
{
    s->sampled = (thresholds){
        pgo_cutoff_threshold(summary->entries.items, summary->entries.count, PGO_HOT_CUTOFF),
        pgo_cutoff_threshold(summary->entries.items, summary->entries.count, PGO_COLD_CUTOFF)};
    s->evidence = PGO_NEW(evidence, s->profile->functions.count, s->err);
    s->md5s = PGO_NEW(uint64_t, pgo_sample_name_count(s->samples->names), s->err);
    pgo_sample_contexts list = {0};
    if (pgo_ok(s->err) && find_trained_thresholds(s))
        pgo_sample_list(s->samples, &list, s->err);
    if (pgo_ok(s->err) && index_names(s, &list)) {
        for (size_t i = 0; i < list.count; i++)
            gather(s, &list.items[i]->node, false, NULL);
        for (size_t i = 0; i < s->profile->functions.count; i++) {
            uint64_t heat = pgo_max(s->evidence[i].entries, s->evidence[i].max);
            if (heat && heat >= s->sampled.cold)
                correct(s, s->profile->functions.items[i].records, heat >= s->sampled.hot);
        }
    }
    free(list.items);
    free(s->evidence);
    free(s->md5s);
    pgo_map_free(&s->names);
    pgo_map_free(&s->aliases);
}

bool pgo_supplement(pgo_instr_profile *profile, const pgo_supplement_options *options,
                    pgo_failure *err)
{
    pgo_source source = {0};
    pgo_sample_file file = {0};
    pgo_sample_profile *samples = pgo_sample_new(NULL, err);
    if (samples && pgo_source_open(&source, options->path, err) &&
        pgo_sample_read(&source, &(pgo_sample_read_options){0}, samples, &file, err) &&
        pgo_sample_ensure_summary(samples, PGO_SAMPLE_GROUP_CONTEXTS, &file, err))
        supplement(&(supplementer){profile, options, samples, .err = err}, &file.summary);
    else
        pgo_failure_in(err, options->path);
    pgo_sample_free(samples);
    pgo_sample_file_free(&file);
    pgo_source_free(&source);
    return pgo_ok(err);
}
