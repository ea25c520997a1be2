#include "analysis/report/origins.h"

#include "binary/probes.h"
#include "profile/static_names.h"

typedef struct search {
    pgo_origins *origins;
    const pgo_rollup *rollup;
    pgo_binary *binary;
    pgo_symbols symbols;
    pgo_debug *debug;
    pgo_functions functions;
    PGO_VEC(const pgo_binary_function *) ran;
    pgo_source_stack stack;
    size_t found;
    bool has_first_lines;
    pgo_failure *err;
} search;

static bool open_binary(search *s, const char *path, const pgo_observer *observer)
{
    s->binary = pgo_binary_open(path, PGO_BINARY_MAPPED, s->err);
    if (!s->binary || !pgo_symbols_read(s->binary, &s->symbols, s->err))
        return false;
    s->debug = pgo_debug_open(s->binary, &(pgo_debug_options){.observer = observer}, s->err);
    if (!s->debug)
        return false;
    return pgo_functions_read(&s->functions, s->binary, &s->symbols, s->debug,
                              &(pgo_functions_options){0}, s->err);
}

static bool list_if_it_ran(search *s, const pgo_binary_function *code, uint32_t id)
{
    if (!code || id == PGO_ROLLUP_NONE || !s->rollup->functions.items[id].total[PGO_CURRENT])
        return true;
    return PGO_PUSH(&s->ran, s->err, code);
}

/* An instrumented profile puts a path before a static function's name, and a sampled one may hold
 * only MD5s, so each kind is looked up from the side that can find the other. */
static bool list_those_that_ran(search *s)
{
    const pgo_rollup *rollup = s->rollup;
    if (rollup->views[PGO_CURRENT]->sample) {
        for (size_t i = 0; i < s->functions.function_count && pgo_ok(s->err); i++) {
            const pgo_binary_function *code = &s->functions.functions[i];
            list_if_it_ran(s, code, pgo_rollup_find(rollup, code->name));
        }
    } else {
        for (uint32_t id = 0; id < rollup->functions.count && pgo_ok(s->err); id++) {
            pgo_str symbol = pgo_split_static_name(rollup->functions.items[id].name).symbol;
            list_if_it_ran(s, pgo_function_named(&s->functions, symbol), id);
        }
    }
    return pgo_ok(s->err);
}

static pgo_origin origin_of_stack(search *s, uint32_t line)
{
    const pgo_source_stack *stack = &s->stack;
    pgo_buffer path = {.err = s->err};
    pgo_put_source_path(&path, stack->directory, stack->file);
    pgo_str file = pgo_buffer_text(&path);
    file = pgo_str_after(file, pgo_str_starts(file, "./") ? 2 : 0);
    pgo_origin origin = {pgo_arena_copy(&s->origins->arena, file, s->err),
                         pgo_arena_copy(&s->origins->arena, stack->unit_directory, s->err), line};
    pgo_buffer_free(&path);
    return origin;
}

/* A stack gives the file of its last frame only, so a function that was always inlined is found
 * at the first instruction that is its own. */
static void read_part(search *s, const pgo_function_part *part)
{
    for (uint64_t at = part->start;
         at < part->end && pgo_symbolize(s->debug, at, &s->stack, s->err);
         at = pgo_max(at + 1, s->stack.end)) {
        if (s->stack.frames.count == 0)
            return;
        const pgo_source_frame *last = &s->stack.frames.items[s->stack.frames.count - 1];
        uint32_t id = last->line ? pgo_rollup_find(s->rollup, last->function) : PGO_ROLLUP_NONE;
        s->found++;
        s->has_first_lines |= last->start_line != 0;
        if (id != PGO_ROLLUP_NONE && !s->origins->functions[id].file.size)
            s->origins->functions[id] = origin_of_stack(s, last->start_line);
    }
}

/* A probe is at the line of the instruction that follows it, if that is of the probe's function. */
static void place_probe(search *s, const pgo_pseudo_probe *probe, pgo_str name)
{
    uint32_t id = pgo_rollup_find(s->rollup, name);
    if (id == PGO_ROLLUP_NONE || !pgo_symbolize(s->debug, probe->address, &s->stack, s->err))
        return;
    for (size_t i = s->stack.frames.count; i-- > 0;) {
        const pgo_source_frame *frame = &s->stack.frames.items[i];
        if (!pgo_str_equal(frame->function, name))
            continue;
        uint64_t *line =
            pgo_map_insert(&s->origins->probe_lines, (uint64_t)id << 32 | probe->index, s->err);
        if (line && !*line)
            *line = frame->line;
        return;
    }
}

static void read_probes(search *s)
{
    if (!pgo_binary_has_probes(s->binary)) {
        pgo_failure_set_in(s->err, s->binary->path, PGO_INCOMPATIBLE,
                           "has no pseudo probes, but the profile counts probes; name the binary "
                           "that was profiled");
        return;
    }
    pgo_probes *probes = pgo_probes_open(s->binary, s->err);
    pgo_probe_table table = {0};
    if (probes &&
        pgo_probes_decode(probes, &s->symbols, s->ran.items, s->ran.count, &table, s->err))
        for (size_t i = 0; i < table.probes.count && pgo_ok(s->err); i++)
            place_probe(s, &table.probes.items[i],
                        table.bodies.items[table.probes.items[i].body].function->name);
    free(table.probes.items);
    free(table.bodies.items);
    pgo_probes_close(probes);
}

bool pgo_origins_read(pgo_origins *origins, const pgo_rollup *rollup, const char *binary,
                      const pgo_observer *observer, pgo_failure *err)
{
    const pgo_sample_profile *sample = rollup->views[PGO_CURRENT]->sample;
    search s = {origins, rollup, .err = err};
    origins->by_probes = sample && sample->traits.has_probes;
    origins->functions = PGO_NEW(pgo_origin, rollup->functions.count, err);
    if (origins->functions && open_binary(&s, binary, observer) && list_those_that_ran(&s))
        for (size_t i = 0; i < s.ran.count; i++)
            for (uint32_t part = 0; part < s.ran.items[i]->part_count && pgo_ok(err); part++)
                read_part(&s, &s.ran.items[i]->parts[part]);
    if (!s.found)
        pgo_failure_set_in(err, binary, PGO_INCOMPATIBLE,
                           "has debug information for no function that ran; name the binary that "
                           "was profiled, built with -g");
    else if (pgo_ok(err) && origins->by_probes)
        read_probes(&s);
    else if (pgo_ok(err) && sample && !s.has_first_lines)
        pgo_warn(observer,
                 "%s: its debug information does not say where functions begin, so no count can "
                 "be put on a line; build with -g, or add -fdebug-info-for-profiling",
                 binary);
    if (s.debug)
        pgo_debug_is_unchanged(s.debug, err);
    free(s.stack.frames.items);
    free(s.ran.items);
    pgo_functions_free(&s.functions);
    pgo_debug_close(s.debug);
    free(s.symbols.items);
    pgo_binary_close(s.binary);
    return pgo_ok(err);
}

void pgo_origins_free(pgo_origins *origins)
{
    free(origins->functions);
    pgo_map_free(&origins->probe_lines);
    pgo_arena_free(&origins->arena);
}

uint32_t pgo_origin_line(const pgo_origins *origins, uint32_t function, pgo_location at)
{
    if (origins->by_probes) {
        const uint64_t *line =
            pgo_map_find(&origins->probe_lines, (uint64_t)function << 32 | pgo_location_line(at));
        return line ? (uint32_t)*line : 0;
    }
    /* Offsets are kept to 16 bits, so a line before the declaration has a large one. So has
     * code without a line, whose offset leads to line 0 in those bits. */
    int64_t start = pgo_origin_of(origins, function).line;
    int64_t line = start + (int16_t)pgo_location_line(at);
    return start && line > 0 && (uint16_t)line ? (uint32_t)line : 0;
}
