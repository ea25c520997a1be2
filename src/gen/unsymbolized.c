/* Counts as text. For each context, or once if there are none:
 *
 *     [main:3 @ foo]       with probes, the addresses of calls: [0x7f4 @ 0x7bf]
 *       1                  the number of ranges
 *       750-76f:15         first and last address, in hexadecimal, and the count
 *       1                  the number of branches
 *       76f->7c4:15
 */
#include "base/lines.h"
#include "base/output.h"
#include "gen/conversion.h"
#include "perf/image.h"

static uint64_t base_address(const pgo_conversion *conversion)
{
    const pgo_gen_options *options = conversion->options;
    const pgo_binary *binary = conversion->program.binary;
    if (!options->uses_offsets)
        return 0;
    if (!options->counts_from_first_segment || binary->format == PGO_BINARY_COFF)
        return pgo_preferred_base(binary, options->page_size);
    /* To LLVM a segment at address 0 is not the first, and these files pass between the tools. */
    uint64_t base = 0;
    for (size_t i = 0; i < binary->segment_count && !base; i++)
        base = binary->segments[i].address & ~(options->page_size - 1);
    return base;
}

typedef struct section {
    pgo_str title;
    pgo_count_slice ranges, branches;
} section;

typedef PGO_VEC(section) sections;

static void put_title(pgo_buffer *out, const pgo_conversion *conversion, uint32_t owner,
                      pgo_path *stack)
{
    if (owner && conversion->counts.kind == PGO_CONTEXT_NAMED) {
        pgo_put_context(
            out,
            pgo_count_table_pointer(pgo_count_table_at(&conversion->counts.contexts, owner)->a),
            false);
    } else if (pgo_counts_stack(&conversion->counts, owner, stack, conversion->err)) {
        uint64_t base = base_address(conversion);
        for (size_t i = 0; i < stack->count; i++)
            pgo_putf(out, "%s0x%" PRIx64, i ? " @ " : "", stack->items[i] - base);
    }
}

static int compare_titles(const void *left, const void *right)
{
    const section *a = left, *b = right;
    return pgo_str_compare(a->title, b->title);
}

static bool list_sections(const pgo_conversion *conversion, sections *list, pgo_arena *arena)
{
    pgo_buffer title = {.err = conversion->err};
    pgo_path stack = {0};
    for (pgo_context_counts from = {0}; pgo_counts_next(&conversion->counts, &from);
         title.size = 0) {
        put_title(&title, conversion, from.owner, &stack);
        pgo_str copy = pgo_arena_copy(arena, pgo_buffer_text(&title), conversion->err);
        if (!copy.data ||
            !PGO_PUSH(list, conversion->err, (section){copy, from.ranges, from.branches}))
            break;
    }
    pgo_buffer_free(&title);
    free(stack.items);
    pgo_sort(list->items, list->count, sizeof(section), compare_titles);
    return pgo_ok(conversion->err);
}

static void put_pairs(pgo_buffer *out, pgo_count_slice pairs, const char *indent, const char *arrow,
                      uint64_t base)
{
    pgo_putf(out, "%s%zu\n", indent, pairs.count);
    for (size_t i = 0; i < pairs.count; i++)
        pgo_putf(out, "%s%" PRIx64 "%s%" PRIx64 ":%" PRIu64 "\n", indent, pairs.items[i].a - base,
                 arrow, pairs.items[i].b - base, pairs.items[i].count);
}

static void put_sections(pgo_buffer *out, const pgo_conversion *conversion, const sections *list)
{
    bool has_titles = conversion->counts.kind != PGO_CONTEXT_NONE;
    uint64_t base = base_address(conversion);
    if (!has_titles && list->count == 0)
        pgo_put(out, "0\n0\n");
    for (size_t i = 0; i < list->count; i++) {
        if (has_titles) {
            pgo_put_char(out, '[');
            pgo_put_str(out, list->items[i].title);
            pgo_put(out, "]\n");
        }
        put_pairs(out, list->items[i].ranges, has_titles ? "  " : "", "-", base);
        put_pairs(out, list->items[i].branches, has_titles ? "  " : "", "->", base);
    }
}

bool pgo_conversion_write_unsymbolized(pgo_conversion *conversion)
{
    sections list = {0};
    pgo_arena arena = {0};
    if (list_sections(conversion, &list, &arena)) {
        pgo_output output;
        if (pgo_output_open(&output, conversion->options->output, conversion->err))
            put_sections(&output.buffer, conversion, &list);
        pgo_output_close(&output);
    }
    free(list.items);
    pgo_arena_free(&arena);
    return pgo_ok(conversion->err);
}

typedef struct reader {
    pgo_conversion *conversion;
    pgo_lines lines;
    pgo_str line; /* the next to be used; empty at the end */
    uint64_t base;
} reader;

static void advance(reader *self)
{
    self->line =
        pgo_lines_next(&self->lines, &self->line) ? pgo_str_trim(self->line) : (pgo_str){0};
}

static bool refuse(const reader *self, const char *wanted)
{
    if (self->line.size == 0)
        return pgo_fail(self->conversion->err, PGO_TRUNCATED,
                        "Invalid raw profile! It ends after line %" PRIu64 ", before %s; make it "
                        "again with --skip-symbolization",
                        self->lines.number, wanted);
    return pgo_fail(self->conversion->err, PGO_MALFORMED,
                    "Invalid raw profile at line %" PRIu64 ": %.*s: expected %s",
                    self->lines.number, PGO_STR_ARG(self->line), wanted);
}

/* Takes what comes before the next " @ " off the front. */
static pgo_str take_frame(pgo_str *title)
{
    const char *end = memmem(title->data, title->size, " @ ", 3);
    pgo_str frame = {title->data, end ? (size_t)(end - title->data) : title->size};
    *title = pgo_str_after(*title, frame.size + (end ? 3 : 0));
    return frame;
}

static bool read_stack(reader *self, pgo_str title, uint32_t *owner)
{
    while (title.size) {
        pgo_str frame = take_frame(&title);
        uint64_t offset;
        if (!pgo_str_starts(frame, "0x") || !pgo_str_to_u64(frame, 0, &offset))
            return refuse(self, "the addresses of calls, as the binary has pseudo probes; for "
                                "contexts of names, pass --use-dwarf-correlation");
        *owner = pgo_count_table_add(&self->conversion->counts.contexts, *owner,
                                     offset + self->base, 0, 0, self->conversion->err);
    }
    return pgo_ok(self->conversion->err);
}

static bool read_location(pgo_str text, pgo_location *at)
{
    pgo_str before, after;
    uint64_t line, discriminator = 0;
    bool has_dot = pgo_str_split(text, '.', &before, &after);
    if (!pgo_str_to_u64(before, 10, &line) ||
        (has_dot && !pgo_str_to_u64(after, 10, &discriminator)))
        return false;
    *at = pgo_location_of((uint32_t)line, (uint32_t)discriminator);
    return (line | discriminator) <= UINT32_MAX;
}

static bool read_names(reader *self, pgo_str title, uint32_t *owner)
{
    pgo_conversion *conversion = self->conversion;
    pgo_sample_context *context = NULL;
    for (pgo_location site = 0, next = 0; title.size; site = next) {
        pgo_str name = take_frame(&title), location;
        if (pgo_str_starts(name, "0x"))
            return refuse(self, "names; addresses are for a binary with pseudo probes, and without "
                                "--use-dwarf-correlation");
        if (title.size &&
            !(pgo_str_split_last(name, ':', &name, &location) && read_location(location, &next)))
            return refuse(self, "a context such as [main:3 @ foo]");
        context = pgo_sample_add_context(
            conversion->profile, context, site,
            pgo_sample_intern(conversion->profile->names, name, conversion->err), conversion->err);
        if (!context)
            return false;
    }
    if (context)
        *owner = pgo_count_table_add(&conversion->counts.contexts, 0, (uintptr_t)context, 0, 0,
                                     conversion->err);
    return pgo_ok(conversion->err);
}

static bool read_title(reader *self, uint32_t *owner)
{
    pgo_counts *counts = &self->conversion->counts;
    pgo_str line = self->line;
    pgo_context_kind kind = PGO_CONTEXT_NONE;
    if (line.data[0] == '[')
        kind = self->conversion->program.probes ? PGO_CONTEXT_STACKS : PGO_CONTEXT_NAMED;
    if (kind != counts->kind && counts->ranges.entries.count + counts->branches.entries.count)
        return refuse(self, "a context for all counts or for none");
    counts->kind = kind;
    if (kind == PGO_CONTEXT_NONE)
        return true;
    if (line.data[line.size - 1] != ']')
        return refuse(self, "a closing bracket");
    pgo_str title = {line.data + 1, line.size - 2};
    if (!(kind == PGO_CONTEXT_STACKS ? read_stack : read_names)(self, title, owner))
        return false;
    advance(self);
    return true;
}

/* Whoever wrote the file has vouched for its ranges, so we ask only what code they begin in. */
static void note_range(pgo_conversion *conversion, uint64_t first, uint64_t last, uint64_t count)
{
    pgo_walk walk = {&conversion->program, first, last};
    const pgo_instruction *start = pgo_walk_next(&walk, conversion->err);
    pgo_outcome outcome = PGO_OUTCOME_NO_FUNCTION;
    if (start)
        outcome =
            pgo_program_address_outcome(&conversion->program, start->address, conversion->err);
    else if (first > last)
        outcome = PGO_OUTCOME_IMPOSSIBLE;
    pgo_counts_note_range(&conversion->counts, conversion->account, outcome, first, last, count,
                          conversion->err);
}

static bool read_pairs(reader *self, uint32_t owner, bool are_ranges)
{
    pgo_conversion *conversion = self->conversion;
    uint64_t left, a, b, count;
    if (!pgo_str_to_u64(self->line, 10, &left))
        return refuse(self, are_ranges ? "the number of ranges" : "the number of branches");
    for (advance(self); left-- && pgo_ok(conversion->err); advance(self)) {
        pgo_str first, second, times;
        if (!pgo_str_split(self->line, ':', &first, &times) ||
            !pgo_str_split(first, '-', &first, &second) ||
            pgo_str_starts(second, ">") == are_ranges || !pgo_str_to_u64(first, 16, &a) ||
            !pgo_str_to_u64(pgo_str_after(second, !are_ranges), 16, &b) ||
            !pgo_str_to_u64(times, 10, &count))
            return refuse(self, are_ranges ? "FIRST-LAST:COUNT" : "FROM->TO:COUNT");
        a += self->base;
        b += self->base;
        if (are_ranges)
            note_range(conversion, a, b, count);
        pgo_count_table_add(are_ranges ? &conversion->counts.ranges : &conversion->counts.branches,
                            owner, a, b, count, conversion->err);
    }
    return pgo_ok(conversion->err);
}

bool pgo_conversion_read_unsymbolized(pgo_conversion *conversion, const char *path)
{
    pgo_source source = {0};
    reader self = {.conversion = conversion, .base = base_address(conversion)};
    if (pgo_source_open(&source, path, conversion->err) &&
        pgo_lines_start(&self.lines, &source, conversion->err))
        advance(&self);
    if (pgo_ok(conversion->err) && self.line.size == 0)
        pgo_warn(conversion->options->observer,
                 "%s: the file is empty; make it again with --skip-symbolization", path);
    for (uint32_t owner = 0; self.line.size; owner = 0)
        if (!read_title(&self, &owner) || !read_pairs(&self, owner, true) ||
            !read_pairs(&self, owner, false))
            break;
    pgo_source_free(&source);
    pgo_failure_in(conversion->err, path);
    return pgo_ok(conversion->err);
}
