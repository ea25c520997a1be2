/* One line, with the keys of each object in alphabetical order:
 *
 *     {"data":[{"files":[FILE...],"functions":[FUNCTION...],"totals":TOTALS}],"type":...,"version":...}
 *
 *     FILE       branches, expansions, filename, mcdc_records, segments, summary
 *     expansion  branches, filenames, source_region, target_regions
 *     FUNCTION   branches, count, filenames, mcdc_records, name, regions
 *
 * Each expansion repeats all files and regions of its function, so the output grows with the square
 * of a function's macros. That text is made once and copied, and the output is cut into parts of
 * about one size, whatever the sizes of its files. */
#include "coverage/export/export.h"

#include "base/json.h"
#include "base/parts.h"
#include "coverage/digits.h"
#include "coverage/listing.h"
#include "coverage/segments.h"

typedef struct layout {
    unsigned first_release;
    const char *version;
    bool has_gaps, has_branches, has_decisions, has_results, has_vectors;
} layout;

/* clang-format off */
static const layout layouts[] = {
    /* LLVM  version  gaps  branches  decisions  results  vectors */
    {   0,  "2.0.0" },
    {  11,  "2.0.1",  true },
    {  12,  "2.0.1",  true,  true },
    {  18,  "2.0.1",  true,  true,     true },
    {  21,  "3.0.1",  true,  true,     true,     true },
    {  22,  "3.1.0",  true,  true,     true,     true,    true },
};
/* clang-format on */

typedef struct part {
    enum { FILE_START, EXPANSIONS, FILE_END, FUNCTIONS } kind;
    const pgo_cov_file *file;
    size_t first, end; /* among the expansions or the model's instances */
} part;

typedef struct json {
    const pgo_coverage *coverage;
    const pgo_cov_export_options *options;
    const layout *layout;
    pgo_str *paths; /* quoted, each with a comma after it */
    pgo_cov_items expansions;
    PGO_VEC(part) parts;
    pgo_arena arena;
} json;

/* Every item of an array is followed by a comma, which the end of the array takes back. */
static void end_array(pgo_buffer *out)
{
    if (out->size && out->data[out->size - 1] == ',')
        out->size--;
    pgo_put_char(out, ']');
}

static uint64_t as_signed(uint64_t count)
{
    return pgo_min(count, INT64_MAX);
}

enum { ARRAY_ROOM = 10 * PGO_NUMBER_ROOM };

static inline char *write_place(char *at, pgo_cov_place place)
{
    at = pgo_write_number(at, pgo_cov_line_of(place), ',');
    return pgo_write_number(at, pgo_cov_column_of(place), ',');
}

static inline char *open_with_range(char *at, pgo_cov_place start, pgo_cov_place end)
{
    return write_place(write_place(pgo_write_text(at, "["), start), end);
}

static void put_region(pgo_buffer *out, const pgo_cov_region *region, const uint64_t *values)
{
    char *at = pgo_room_for(out, ARRAY_ROOM);
    if (!at)
        return;
    at = open_with_range(at, region->start, region->end);
    at = pgo_write_number(at, as_signed(values[region->value]), ',');
    at = pgo_write_number(at, region->fragment, ',');
    at = pgo_write_number(at, region->expanded, ',');
    pgo_written_to(out, pgo_write_text(pgo_write_number(at, region->kind, ']'), ","));
}

static void put_regions(pgo_buffer *out, const pgo_cov_instance *instance)
{
    for (size_t i = 0; i < instance->mapping->region_count; i++)
        put_region(out, &instance->mapping->regions[i], instance->values);
    end_array(out);
}

static void put_branch(pgo_buffer *out, pgo_cov_item item)
{
    const pgo_cov_branch *branch = pgo_cov_branch_of(item);
    char *at = pgo_room_for(out, ARRAY_ROOM);
    if (!at)
        return;
    at = open_with_range(at, branch->start, branch->end);
    at = pgo_write_number(at, as_signed(pgo_cov_branch_count(item, true)), ',');
    at = pgo_write_number(at, as_signed(pgo_cov_branch_count(item, false)), ',');
    at = pgo_write_text(pgo_write_number(at, branch->fragment, ','), "0,");
    pgo_written_to(out, pgo_write_text(pgo_write_number(at, branch->kind, ']'), ","));
}

static void put_unfolded_branches(pgo_buffer *out, const pgo_cov_instance *instance, uint32_t first,
                                  uint32_t end)
{
    for (uint32_t i = first; i < end; i++)
        if (!pgo_cov_is_folded(&instance->mapping->branches[i]))
            put_branch(out, (pgo_cov_item){instance, i});
}

static void put_expanded_branches(pgo_buffer *out, const pgo_cov_instance *instance,
                                  uint32_t fragment)
{
    const pgo_cov_fragment *f = &instance->mapping->fragments[fragment];
    for (uint32_t i = f->first_region; f->has_branches && i < f[1].first_region; i++)
        if (instance->mapping->regions[i].kind == PGO_COV_EXPANSION)
            put_expanded_branches(out, instance, instance->mapping->regions[i].expanded);
    put_unfolded_branches(out, instance, f->first_branch, f[1].first_branch);
}

static const char *truth(bool is_true)
{
    return is_true ? "true" : "false";
}

static void put_vectors(pgo_buffer *out, const pgo_cov_outcome *outcome, size_t size)
{
    static const char *const values[] = {
        [PGO_COV_FALSE] = "false,", [PGO_COV_TRUE] = "true,", [PGO_COV_UNEVALUATED] = "null,"};
    pgo_put(out, ",[");
    for (size_t v = 0; v < outcome->vector_count; v++) {
        pgo_put(out, "{\"conditions\":[");
        for (size_t i = 0; i < size; i++)
            pgo_put(out, values[outcome->vectors[v * size + i]]);
        end_array(out);
        pgo_putf(out, ",\"executed\":true,\"result\":%s},", truth(v >= outcome->false_count));
    }
    end_array(out);
}

static void put_decision(pgo_buffer *out, const layout *l, pgo_cov_item item)
{
    const pgo_cov_decision *decision = pgo_cov_decision_of(item);
    const pgo_cov_outcome *outcome = pgo_cov_outcome_of(item);
    char *at = pgo_room_for(out, ARRAY_ROOM);
    if (!at)
        return;
    at = open_with_range(at, decision->start, decision->end);
    if (l->has_results) {
        at = pgo_write_number(at, outcome->vector_count - outcome->false_count, ',');
        at = pgo_write_number(at, outcome->false_count, ',');
        at = pgo_write_number(at, decision->fragment, ',');
    }
    at = pgo_write_number(pgo_write_text(at, "0,"), PGO_COV_DECISION, ',');
    pgo_written_to(out, pgo_write_text(at, "["));
    for (size_t i = 0; i < decision->condition_count; i++)
        pgo_put(out, pgo_cov_has_pair(outcome, i) ? "true," : "false,");
    end_array(out);
    if (l->has_vectors)
        put_vectors(out, outcome, decision->condition_count);
    pgo_put(out, "],");
}

static void put_filenames(pgo_buffer *out, const json *j, const pgo_cov_mapping *mapping)
{
    pgo_put(out, "\"filenames\":[");
    for (size_t i = 0; i < mapping->fragment_count; i++)
        pgo_put_str(out, j->paths[mapping->fragments[i].path]);
    end_array(out);
}

static void put_totals(pgo_buffer *out, const layout *l, const pgo_cov_totals *totals)
{
    static const struct {
        const char *key;
        pgo_cov_unit unit;
        bool has_rest;
    } members[] = {{"branches", PGO_COV_BRANCHES, true},  {"functions", PGO_COV_FUNCTIONS},
                   {"instantiations", PGO_COV_INSTANCES}, {"lines", PGO_COV_LINES},
                   {"mcdc", PGO_COV_CONDITIONS, true},    {"regions", PGO_COV_REGIONS, true}};
    char before = '{';
    for (size_t i = 0; i < PGO_COUNT(members); i++) {
        pgo_cov_unit unit = members[i].unit;
        if ((unit == PGO_COV_BRANCHES && !l->has_branches) ||
            (unit == PGO_COV_CONDITIONS && !l->has_decisions))
            continue;
        pgo_cov_ratio ratio = totals->of[unit];
        pgo_putf(out, "%c\"%s\":{\"count\":%" PRIu64 ",\"covered\":%" PRIu64, before,
                 members[i].key, ratio.total, ratio.covered);
        if (members[i].has_rest)
            pgo_putf(out, ",\"notcovered\":%" PRIu64, ratio.total - ratio.covered);
        pgo_putf(out, ",\"percent\":%.17g}", pgo_cov_percent(ratio));
        before = ',';
    }
    pgo_put_char(out, '}');
}

static bool has_expansions(const json *j)
{
    return !j->options->only_totals && !j->options->skips_expansions;
}

static void start_file(pgo_buffer *out, const json *j, const pgo_cov_file *file)
{
    pgo_put_char(out, '{');
    if (!j->options->only_totals && j->layout->has_branches) {
        pgo_cov_listing listing = {0};
        pgo_cov_list_file(&listing, file, PGO_COV_LIST_BRANCHES, out->err);
        pgo_put(out, "\"branches\":[");
        for (size_t i = 0; i < listing.branches.count; i++)
            put_branch(out, listing.branches.items[i]);
        end_array(out);
        pgo_put_char(out, ',');
        pgo_cov_listing_free(&listing);
    }
    if (has_expansions(j))
        pgo_put(out, "\"expansions\":[");
}

static void put_expansions(pgo_buffer *out, const json *j, const part *p)
{
    pgo_buffer filenames = {.err = out->err}, regions = {.err = out->err};
    for (size_t i = p->first; i < p->end; i++) {
        const pgo_cov_item *item = &j->expansions.items[i];
        if (i == p->first || item[-1].instance != item->instance) {
            filenames.size = regions.size = 0;
            put_filenames(&filenames, j, item->instance->mapping);
            put_regions(&regions, item->instance);
        }
        pgo_put(out, i == p->first && p[-1].kind == FILE_START ? "{" : ",{");
        if (j->layout->has_branches) {
            pgo_put(out, "\"branches\":[");
            put_expanded_branches(out, item->instance, pgo_cov_region_of(*item)->expanded);
            end_array(out);
            pgo_put_char(out, ',');
        }
        pgo_put_str(out, pgo_buffer_text(&filenames));
        pgo_put(out, ",\"source_region\":");
        put_region(out, pgo_cov_region_of(*item), item->instance->values);
        pgo_put(out, "\"target_regions\":[");
        pgo_put_str(out, pgo_buffer_text(&regions));
        pgo_put_char(out, '}');
    }
    pgo_buffer_free(&filenames);
    pgo_buffer_free(&regions);
}

static void put_decisions_of_file(pgo_buffer *out, const json *j, const pgo_cov_file *file)
{
    pgo_cov_listing listing = {0};
    pgo_cov_list_file(&listing, file, PGO_COV_LIST_DECISIONS, out->err);
    pgo_put(out, "\"mcdc_records\":[");
    for (size_t i = 0; i < listing.decisions.count; i++)
        put_decision(out, j->layout, listing.decisions.items[i]);
    end_array(out);
    pgo_put_char(out, ',');
    pgo_cov_listing_free(&listing);
}

static void put_segments(pgo_buffer *out, const json *j, const pgo_cov_file *file)
{
    pgo_cov_segments segments = {0};
    pgo_cov_segment_file(&segments, file, out->err);
    pgo_put(out, "\"segments\":[");
    char *at;
    for (size_t i = 0; i < segments.list.count && (at = pgo_room_for(out, ARRAY_ROOM)); i++) {
        const pgo_cov_segment *segment = &segments.list.items[i];
        at = write_place(pgo_write_text(at, "["), segment->place);
        at = pgo_write_number(at, as_signed(segment->count), ',');
        at = pgo_write_text(pgo_write_text(at, truth(segment->has_count)), ",");
        at = pgo_write_text(at, truth(segment->is_entry));
        if (j->layout->has_gaps)
            at = pgo_write_text(pgo_write_text(at, ","), truth(segment->is_gap));
        pgo_written_to(out, pgo_write_text(at, "],"));
    }
    end_array(out);
    pgo_put_char(out, ',');
    pgo_cov_segments_free(&segments);
}

static void end_file(pgo_buffer *out, const json *j, const pgo_cov_file *file)
{
    if (has_expansions(j))
        pgo_put(out, "],");
    pgo_put(out, "\"filename\":");
    pgo_put_str(out, j->paths[file->path_index]);
    if (!j->options->only_totals && j->layout->has_decisions)
        put_decisions_of_file(out, j, file);
    if (!j->options->only_totals)
        put_segments(out, j, file);
    pgo_put(out, "\"summary\":");
    put_totals(out, j->layout, &file->totals);
    pgo_put_char(out, '}');
}

static void put_function(pgo_buffer *out, const json *j, const pgo_cov_instance *instance)
{
    const pgo_cov_mapping *mapping = instance->mapping;
    pgo_put(out, instance == j->coverage->instances.items ? "{" : ",{");
    if (j->layout->has_branches) {
        pgo_put(out, "\"branches\":[");
        put_unfolded_branches(out, instance, 0, mapping->branch_count);
        end_array(out);
        pgo_put_char(out, ',');
    }
    pgo_put(out, "\"count\":");
    pgo_put_decimal(out, as_signed(pgo_cov_count_of(instance)));
    pgo_put_char(out, ',');
    put_filenames(out, j, mapping);
    if (j->layout->has_decisions) {
        pgo_put(out, ",\"mcdc_records\":[");
        for (uint32_t i = 0; i < mapping->decision_count; i++)
            put_decision(out, j->layout, (pgo_cov_item){instance, i});
        end_array(out);
    }
    pgo_put(out, ",\"name\":");
    pgo_put_json_string(out, instance->name);
    pgo_put(out, ",\"regions\":[");
    put_regions(out, instance);
    pgo_put_char(out, '}');
}

static void put_part(void *context, size_t index, pgo_buffer *out)
{
    const json *j = context;
    const part *p = &j->parts.items[index];
    switch (p->kind) {
    case FILE_START:
        pgo_put(out, index ? "," : "");
        start_file(out, j, p->file);
        break;
    case EXPANSIONS:
        put_expansions(out, j, p);
        break;
    case FILE_END:
        end_file(out, j, p->file);
        break;
    case FUNCTIONS:
        for (size_t i = p->first; i < p->end; i++)
            put_function(out, j, &j->coverage->instances.items[i]);
        break;
    }
}

enum { PART_SIZE = 384 << 10 };

/* A guess at the bytes of a function, or of any of its expansions. */
static size_t weight_of(const pgo_cov_instance *instance)
{
    const pgo_cov_mapping *mapping = instance->mapping;
    return 200 + 25 * (size_t)mapping->region_count + 60 * (size_t)mapping->fragment_count;
}

/* `new`, a part of one item, joins a last part of its kind, if `*weight` leaves room. */
static void plan_item(json *j, part new, size_t *weight, const pgo_cov_instance *instance,
                      pgo_failure *err)
{
    size_t count = j->parts.count;
    if (*weight < PART_SIZE && count > 0 && new.kind == j->parts.items[count - 1].kind) {
        j->parts.items[count - 1].end = new.end;
    } else {
        *weight = 0;
        (void)PGO_PUSH(&j->parts, err, new);
    }
    *weight += weight_of(instance);
}

static void plan_file(json *j, const pgo_cov_file *file, pgo_failure *err)
{
    pgo_cov_listing listing = {0};
    pgo_cov_list_file(&listing, file, has_expansions(j) ? PGO_COV_LIST_EXPANSIONS : 0, err);
    (void)PGO_PUSH(&j->parts, err, (part){FILE_START, file});
    for (size_t i = 0, weight = 0; i < listing.expansions.count; i++) {
        pgo_cov_item item = listing.expansions.items[i];
        size_t index = j->expansions.count;
        if (PGO_PUSH(&j->expansions, err, item))
            plan_item(j, (part){EXPANSIONS, file, index, index + 1}, &weight, item.instance, err);
    }
    (void)PGO_PUSH(&j->parts, err, (part){FILE_END, file});
    pgo_cov_listing_free(&listing);
}

static void put_planned(pgo_buffer *out, json *j)
{
    if (pgo_ok(out->err))
        pgo_put_parts(out, j->options->threads, j->parts.count, put_part, j);
    j->parts.count = 0;
}

/* The model's files are in the order of their paths. */
static int by_address(const void *a, const void *b)
{
    const pgo_cov_file *x = *(pgo_cov_file *const *)a, *y = *(pgo_cov_file *const *)b;
    return (x > y) - (x < y);
}

static void put_files(pgo_buffer *out, json *j, const pgo_cov_files *files)
{
    pgo_cov_file **sorted = pgo_arena_alloc(&j->arena, files->count, sizeof(void *), out->err);
    if (!sorted)
        return;
    for (size_t i = 0; i < files->count; i++)
        sorted[i] = files->items[i];
    pgo_sort(sorted, files->count, sizeof(void *), by_address);
    for (size_t i = 0; i < files->count; i++)
        plan_file(j, sorted[i], out->err);
    put_planned(out, j);
}

static void put_functions(pgo_buffer *out, json *j)
{
    for (size_t i = 0, weight = 0; i < j->coverage->instances.count; i++)
        plan_item(j, (part){FUNCTIONS, NULL, i, i + 1}, &weight, &j->coverage->instances.items[i],
                  out->err);
    put_planned(out, j);
}

static void quote_paths(json *j, pgo_failure *err)
{
    const pgo_cov_programs *programs = j->coverage->programs;
    pgo_buffer quoted = {.err = err};
    j->paths = PGO_ARENA_NEW(&j->arena, pgo_str, programs->paths.count, err);
    for (size_t i = 0; j->paths && i < programs->paths.count; i++) {
        quoted.size = 0;
        pgo_put_json_string(&quoted, programs->paths.items[i]);
        pgo_put_char(&quoted, ',');
        j->paths[i] = pgo_arena_copy(&j->arena, pgo_buffer_text(&quoted), err);
    }
    pgo_buffer_free(&quoted);
}

bool pgo_cov_put_json(pgo_buffer *out, const pgo_coverage *coverage, const pgo_cov_files *files,
                      const pgo_cov_export_options *options)
{
    json j = {coverage, options, &layouts[PGO_COUNT(layouts) - 1]};
    while (j.layout->first_release > options->release)
        j.layout--;
    quote_paths(&j, out->err);
    pgo_put(out, "{\"data\":[{\"files\":[");
    put_files(out, &j, files);
    if (!options->only_totals && !options->skips_functions) {
        pgo_put(out, "],\"functions\":[");
        put_functions(out, &j);
    }
    pgo_put(out, "],\"totals\":");
    pgo_cov_totals totals = pgo_cov_totals_of(files);
    put_totals(out, j.layout, &totals);
    pgo_putf(out, "}],\"type\":\"llvm.coverage.json.export\",\"version\":\"%s\"}",
             j.layout->version);
    free(j.expansions.items);
    free(j.parts.items);
    pgo_arena_free(&j.arena);
    return pgo_ok(out->err);
}
