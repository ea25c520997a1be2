/* Reading the text format. The parser keeps a stack of open nodes: a line that is indented by N
 * spaces closes all but the first N, and belongs to the last that is left. */
#include "sample/text/text.h"

#include "base/lines.h"
#include "sample/binary/layout.h"

typedef struct parser {
    pgo_sample_reader *r;
    PGO_VEC(pgo_sample_node *) open; /* the function, and the callees that enclose the line */
    size_t callers;                  /* the frames above the function in its context */
    size_t closed_depth;             /* where metadata has ended a node; 0 if nowhere */
} parser;

static bool to_number(pgo_str text, uint64_t *value)
{
    return pgo_str_to_u64(text, 10, value);
}

static bool to_u32(pgo_str text, uint32_t *value)
{
    uint64_t wide = 0;
    bool ok = to_number(text, &wide) && wide <= UINT32_MAX;
    *value = (uint32_t)wide;
    return ok;
}

/* Splits "TEXT:NUMBER". Names that are not mangled have colons of their own. */
static bool split_count(pgo_str text, pgo_str *before, uint64_t *count)
{
    pgo_str digits;
    return pgo_str_split_last(text, ':', before, &digits) && to_number(digits, count);
}

static bool split_heading(pgo_str line, pgo_str *name, uint64_t *total, uint64_t *head)
{
    if (line.data[0] == ' ')
        return false;
    return split_count(line, name, head) && split_count(*name, name, total);
}

bool pgo_sample_is_heading(pgo_str line)
{
    pgo_str name;
    uint64_t total, head;
    return split_heading(line, &name, &total, &head);
}

/* "LINE" or "LINE.DISCRIMINATOR". */
static bool split_location(pgo_str text, uint32_t *line, uint32_t *discriminator)
{
    pgo_str before, after;
    *discriminator = 0;
    if (pgo_str_split(text, '.', &before, &after) && !to_u32(after, discriminator))
        return false;
    return to_u32(before, line);
}

/* Takes any ":LOCATION" off the end of a frame. A call can be above its function's first line. */
static pgo_location take_site(pgo_str *frame)
{
    pgo_str name, place;
    uint32_t line, discriminator;
    if (!pgo_str_split_last(*frame, ':', &name, &place))
        return 0;
    bool is_negative = pgo_str_starts(place, "-");
    if (!split_location(pgo_str_after(place, is_negative), &line, &discriminator))
        return 0;
    *frame = name;
    return pgo_location_of(is_negative ? -line : line, discriminator);
}

/* "main:3 @ foo:1.2 @ bar". */
static pgo_sample_context *add_context(pgo_sample_reader *r, pgo_str frames)
{
    pgo_sample_context *context = NULL;
    for (pgo_location site = 0;;) {
        const char *end = memmem(frames.data, frames.size, " @ ", 3);
        pgo_str frame = frames;
        if (end) {
            frame.size = (size_t)(end - frames.data);
            frames = pgo_str_after(frames, frame.size + 3);
        }
        pgo_location next_site = take_site(&frame);
        context = pgo_sample_add_context(r->profile, context, site,
                                         pgo_sample_reader_name(r, frame), r->err);
        if (!context || !end)
            return context;
        site = next_site;
    }
}

static bool read_heading(parser *p, pgo_str line)
{
    pgo_sample_reader *r = p->r;
    pgo_str name;
    uint64_t total, head;
    bool is_heading = split_heading(line, &name, &total, &head);
    if (is_heading && pgo_str_starts(name, "["))
        is_heading = name.size >= 3 && name.data[name.size - 1] == ']';
    if (!is_heading)
        return pgo_fail(r->err, PGO_MALFORMED, "Expected 'mangled_name:NUM:NUM', found %.*s",
                        PGO_STR_ARG(line));
    pgo_sample_context *context;
    if (pgo_str_starts(name, "[")) {
        r->profile->traits.has_contexts = true;
        context = add_context(r, (pgo_str){name.data + 1, name.size - 2});
    } else {
        context =
            pgo_sample_add_context(r->profile, NULL, 0, pgo_sample_reader_name(r, name), r->err);
    }
    if (!context)
        return false;
    pgo_sample_node *node = pgo_sample_use(context);
    pgo_sample_bump(&node->total, total);
    pgo_sample_bump(&node->head, head);
    p->open.count = p->closed_depth = 0;
    p->callers = context->depth - 1;
    return PGO_PUSH(&p->open, r->err, node);
}

/* The functions below return false, with the error still clear, for a line of the wrong form. */

static bool read_metadata(parser *p, pgo_sample_node *node, pgo_str text, size_t depth)
{
    pgo_sample_traits *traits = &p->r->profile->traits;
    pgo_str key, value;
    p->closed_depth = depth;
    if (!pgo_str_split(text, ':', &key, &value))
        return depth == 1 && pgo_str_is(text, "!Flat"); /* only a mark for the eye */
    if (pgo_str_is(key, "!CFGChecksum") && to_number(pgo_str_trim(value), &node->checksum)) {
        traits->has_probes |= depth == 1 && node->checksum;
        return true;
    }
    if (!pgo_str_is(key, "!Attributes") || !to_u32(pgo_str_trim(value), &node->attributes))
        return false;
    traits->preinlined |= (node->attributes & PGO_SAMPLE_SHOULD_INLINE) != 0;
    return true;
}

/* Takes "NAME:COUNT" off the front. A name may hold spaces: it ends with the first such word. */
static bool take_target(pgo_str *text, pgo_str *name, uint64_t *count)
{
    *text = pgo_str_trim(*text);
    const char *start = text->data;
    for (pgo_str word; text->size;) {
        pgo_str_split(*text, ' ', &word, text);
        if (split_count(word, name, count)) {
            *name = (pgo_str){start, (size_t)(name->data + name->size - start)};
            return name->size > 0;
        }
    }
    return false;
}

typedef uint64_t *adds_target(pgo_sample_profile *profile, pgo_sample_node *node, pgo_location at,
                              const pgo_sample_name *name, pgo_failure *err);

static bool read_targets(pgo_sample_reader *r, pgo_sample_node *node, pgo_location at, pgo_str text,
                         adds_target *add)
{
    pgo_str name;
    uint64_t count;
    while (text.size) {
        if (!take_target(&text, &name, &count))
            return false;
        uint64_t *sum = add(r->profile, node, at, pgo_sample_reader_name(r, name), r->err);
        if (!pgo_sample_bump(sum, count))
            return false;
    }
    return true;
}

/* Where a location has both a line and inlined callees, its vtables are printed after each. */
static bool repeats_vtables(const pgo_sample_node *node, pgo_location at,
                            const pgo_sample_node *previous_callee)
{
    if (!previous_callee || previous_callee->site != at)
        return false;
    if (!pgo_sample_find_line(node, at))
        return false;
    return pgo_sample_targets_at(pgo_sample_vtables(node), at).count > 0;
}

static bool read_callee(parser *p, pgo_sample_node *node, pgo_location at, pgo_str text)
{
    pgo_sample_reader *r = p->r;
    pgo_str name;
    uint64_t total;
    if (!split_count(text, &name, &total))
        return false;
    if (p->callers + p->open.count == PGO_SAMPLE_MAX_DEPTH)
        return pgo_sample_too_deep(r->err);
    pgo_sample_node *callee =
        pgo_sample_add_callee(r->profile, node, at, pgo_sample_reader_name(r, name), r->err);
    p->closed_depth = 0;
    if (!callee)
        return false;
    pgo_sample_bump(&callee->total, total);
    return PGO_PUSH(&p->open, r->err, callee);
}

static bool read_indented(parser *p, pgo_str text, size_t depth)
{
    pgo_sample_reader *r = p->r;
    const pgo_sample_node *previous_callee = p->open.count > depth ? p->open.items[depth] : NULL;
    p->open.count = pgo_min(p->open.count, depth);
    pgo_sample_node *node = p->open.items[p->open.count - 1];
    if (text.data[0] == '!')
        return read_metadata(p, node, text, depth);
    if (depth == p->closed_depth)
        return pgo_fail(r->err, PGO_MALFORMED, "Found non-metadata after metadata: %.*s",
                        PGO_STR_ARG(text));

    pgo_str place, digits;
    uint32_t line, discriminator;
    if (!pgo_str_split(text, ':', &place, &text) || text.size == 0)
        return false;
    if (!split_location(place, &line, &discriminator))
        return false;
    /* Like LLVM, hold the line to its limit only where no discriminator is written. */
    if (line > PGO_SAMPLE_MAX_LINE && !memchr(place.data, '.', place.size))
        return false;
    pgo_location at = pgo_sample_reader_location(r, line, discriminator);
    text = pgo_str_trim(text);
    if (pgo_str_starts(text, "vtables ")) {
        if (repeats_vtables(node, at, previous_callee))
            return true;
        return read_targets(r, node, at, pgo_str_after(text, 8), pgo_sample_add_vtable);
    }

    uint64_t count;
    pgo_str targets;
    pgo_str_split(text, ' ', &digits, &targets);
    if (to_number(digits, &count)) {
        if (!pgo_sample_bump(pgo_sample_add_line(r->profile, node, at, r->err), count))
            return false;
        return read_targets(r, node, at, targets, pgo_sample_add_target);
    }
    /* A callee starts with a digit only if its name is an MD5 in decimal. */
    bool is_numeric = text.data[0] >= '0' && text.data[0] <= '9';
    pgo_str name;
    if (is_numeric && !(split_count(text, &name, &count) && to_number(name, &count)))
        return false;
    return read_callee(p, node, at, text);
}

static bool read_line(parser *p, pgo_str line)
{
    size_t depth = 0;
    while (line.data[depth] == ' ') /* a line does not end in one */
        depth++;
    if (pgo_str_trim(pgo_str_after(line, depth)).data[0] == '#')
        return true;
    if (depth == 0 || p->open.count == 0)
        return read_heading(p, line);
    if (read_indented(p, pgo_str_after(line, depth), depth))
        return true;
    return pgo_fail(p->r->err, PGO_MALFORMED,
                    "Expected 'NUM[.NUM]: NUM[ mangled_name:NUM]*', found %.*s", PGO_STR_ARG(line));
}

bool pgo_sample_read_text(pgo_sample_reader *r)
{
    parser p = {.r = r};
    pgo_lines lines;
    pgo_lines_start(&lines, r->source, r->err);
    for (pgo_str line; pgo_lines_next(&lines, &line);)
        if (!read_line(&p, line))
            pgo_failure_at(r->err, "line %" PRIu64, lines.number);
    free(p.open.items);
    return pgo_ok(r->err);
}
