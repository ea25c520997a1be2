#include "perf/script/blocks.h"

#include "base/lines.h"
#include "perf/script/events.h"
#include "perf/script/line.h"
#include "perf/script/samples.h"

enum {
    BLOCK_SIZE = 256 << 10, /* stays in the second-level cache */
    LONGEST_SAMPLE = 16 << 20,
    FARTHEST_CUT = 32 << 10, /* from the end of a block, in search of the best */
    HEADROOM = 4 << 10,      /* before a block, for the start of its first sample */
    CACHE_LINE = 64,
};

typedef struct worker_state {
    pgo_script_parser parser;
    PGO_VEC(char) storage;
    size_t fresh_at, fresh_size; /* the part of that which was just read */
    bool has_records;            /* in that part */
    bool has_block;
    char padding[CACHE_LINE]; /* keeps two threads off one cache line */
} worker_state;

typedef struct script {
    pgo_reading *reading;
    bool is_accesses, is_at_end;
    uint64_t start; /* of the text, after any byte-order mark */
    worker_state *workers;
    PGO_VEC(char) carried;     /* the start of the next block */
    PGO_VEC(uint32_t) lengths; /* of each block, in lines */
    uint64_t time;
    pgo_block_context block_context;
    pgo_bad_line bad_mmap;
} script;

/* The start of the line that holds `at`. */
static const char *line_start(const char *text, const char *at)
{
    const char *newline = memrchr(text, '\n', (size_t)(at - text));
    return newline ? newline + 1 : text;
}

/* How much of `text` is whole samples. A run of bare addresses is a call stack if branches follow
 * it, so it is cut only when it is longer than any stack. */
static size_t whole_samples(pgo_str text)
{
    const char *end = text.data + text.size;
    for (const char *cut = line_start(text.data, end), *start; cut > text.data; cut = start) {
        start = line_start(text.data, cut - 1);
        pgo_line_kind kind = pgo_script_line_at(start, false).kind;
        bool after_count =
            kind == PGO_LINE_BLANK && start > text.data &&
            pgo_script_line_at(line_start(text.data, start - 1), false).kind == PGO_LINE_COUNT;
        if (kind == PGO_LINE_SAMPLE || (kind == PGO_LINE_BLANK && !after_count) ||
            (end - cut > FARTHEST_CUT && kind != PGO_LINE_COUNT && *start != '\t' && *cut != '\t'))
            return (size_t)(cut - text.data);
    }
    return 0;
}

static bool check_head(pgo_str head, pgo_failure *err)
{
    pgo_source source = {0};
    pgo_lines lines;
    pgo_source_borrow(&source, head.data, head.size);
    if (pgo_lines_start(&lines, &source, err) && memchr(head.data, 0, pgo_min(head.size, 256)))
        return pgo_fail(err, PGO_UNRECOGNIZED,
                        "Invalid perf script input! This is neither text nor perf.data");
    return pgo_ok(err);
}

static bool make_room(worker_state *own, size_t headroom, pgo_failure *err)
{
    return PGO_RESERVE(&own->storage, headroom + BLOCK_SIZE + 1 + PGO_SCAN_MARGIN, err);
}

static bool fetch_block(void *context, unsigned worker, uint64_t turn, pgo_failure *err)
{
    script *s = context;
    worker_state *own = &s->workers[worker];
    pgo_stream *stream = &s->reading->stream;
    if (!make_room(own, HEADROOM, err))
        return false;
    /* The kernel copies fastest when both sides are aligned alike. */
    own->fresh_at = HEADROOM - (uintptr_t)own->storage.items % CACHE_LINE;
    char *fresh = own->storage.items + own->fresh_at;
    own->fresh_size = stream->is_file ? pgo_stream_read_at(stream, s->start + turn * BLOCK_SIZE,
                                                           fresh, BLOCK_SIZE, err)
                                      : pgo_stream_read(stream, fresh, BLOCK_SIZE, err);
    own->has_records = pgo_find_record_line((pgo_str){fresh, own->fresh_size}).data;
    return pgo_ok(err);
}

/* Puts what the last block left over before the fresh bytes, and returns its start. */
static char *join(const script *s, worker_state *own, pgo_failure *err)
{
    size_t headroom = PGO_SCAN_MARGIN + s->carried.count;
    if (headroom > own->fresh_at) {
        if (!make_room(own, headroom, err))
            return NULL;
        memmove(own->storage.items + headroom, own->storage.items + own->fresh_at, own->fresh_size);
        own->fresh_at = headroom;
    }
    char *text = own->storage.items + own->fresh_at - s->carried.count;
    memset(text - PGO_SCAN_MARGIN, '\n', PGO_SCAN_MARGIN);
    return s->carried.count ? memcpy(text, s->carried.items, s->carried.count) : text;
}

/* Gives the worker's parser its text, which is empty within a sample longer than a block. */
static bool cut_block(script *s, worker_state *own, pgo_failure *err)
{
    pgo_stream *stream = &s->reading->stream;
    if (stream->is_file)
        stream->offset += own->fresh_size;
    size_t size = s->carried.count + own->fresh_size;
    if (s->carried.count > LONGEST_SAMPLE)
        return pgo_fail(err, PGO_UNSUPPORTED,
                        "Invalid perf script input! The sample at byte %" PRIu64
                        " is longer than the limit of 16 MiB",
                        stream->offset - size);
    char *text = join(s, own, err);
    if (!text)
        return false;
    s->is_at_end = own->fresh_size < BLOCK_SIZE;
    if (s->is_at_end)
        text[size++] = '\n';
    memset(text + size, 0, PGO_SCAN_MARGIN);
    size_t whole = s->is_at_end ? size : whole_samples((pgo_str){text, size});
    own->parser.text = (pgo_str){text, whole};
    s->carried.count = size - whole;
    if (s->carried.count && PGO_RESERVE(&s->carried, s->carried.count, err))
        memcpy(s->carried.items, text + whole, s->carried.count);
    return pgo_ok(err);
}

/* As much of the block as can hold a record. */
static pgo_str part_with_records(const worker_state *own)
{
    pgo_str text = own->parser.text;
    const char *fresh = own->storage.items + own->fresh_at;
    if (!own->has_records && fresh < text.data + text.size)
        text.size = (size_t)((char *)rawmemchr(fresh, '\n') - text.data);
    return text;
}

/* Applies each event, and makes its line a comment. */
static bool apply_events(script *s, worker_state *own, pgo_failure *err)
{
    pgo_str text = own->parser.text, rest = part_with_records(own);
    pgo_spaces *spaces = s->reading->spaces;
    for (pgo_str line; (line = pgo_find_record_line(rest)).data;) {
        size_t at = (size_t)(line_start(text.data, line.data) - text.data);
        pgo_event event = {.time = s->time + at};
        pgo_event_line kind = pgo_parse_event(line, &event);
        if (kind == PGO_LINE_EVENT && !pgo_spaces_apply(spaces, &event, err))
            return false;
        if (kind == PGO_LINE_BAD_MMAP)
            pgo_note_bad_line(&s->bad_mmap, 0, 0, text.data + at);
        if (!s->is_accesses)
            own->storage.items[text.data + at - own->storage.items] = '#';
        rest = pgo_str_after(rest, (size_t)(line.data - rest.data) + line.size);
    }
    return true;
}

/* The first sample with branches tells whether the recording has call stacks too. */
static void look_for_branches(pgo_str text, pgo_block_context *block_context)
{
    const char *end = text.data + text.size;
    for (const char *at = text.data; (at = memmem(at, (size_t)(end - at), "/0x", 3));) {
        const char *start = line_start(text.data, at);
        pgo_script_line line = pgo_script_line_at(start, false);
        if (line.branches) {
            block_context->has_branches = true;
            block_context->is_hybrid =
                line.value == 0 && start > text.data &&
                pgo_script_line_at(line_start(text.data, start - 1), false).kind == PGO_LINE_FRAME;
            return;
        }
        at = rawmemchr(at, '\n');
    }
}

static bool take_block(void *context, unsigned worker, pgo_block_context *block_context,
                       pgo_failure *err)
{
    script *s = context;
    worker_state *own = &s->workers[worker];
    if (own->has_block)
        s->lengths.items[own->parser.block] = (uint32_t)own->parser.lines;
    own->has_block = false;
    if (s->is_at_end)
        return false;
    /* A pipe cannot be read ahead of its turn. */
    if (!s->reading->stream.is_file && !fetch_block(s, worker, 0, err))
        return false;
    if (!cut_block(s, own, err))
        return false;
    if (!apply_events(s, own, err) || !PGO_PUSH(&s->lengths, err, 0))
        return false;
    own->has_block = true;
    own->parser.block = s->lengths.count - 1;
    own->parser.time = s->time;
    s->time += own->parser.text.size;
    if (!s->block_context.has_branches && !s->is_accesses)
        look_for_branches(own->parser.text, &s->block_context);
    *block_context = s->block_context;
    return true;
}

static bool parse_block(void *context, pgo_translator *translator, pgo_failure *err)
{
    script *s = context;
    pgo_script_parser *parser = &s->workers[translator->worker].parser;
    return s->is_accesses ? pgo_parse_accesses(parser, translator, err)
                          : pgo_parse_samples(parser, translator, err);
}

static void warn_of_bad_branches(script *s)
{
    const pgo_bad_line *first = NULL;
    uint64_t count = 0;
    for (worker_state *own = s->workers; own < s->workers + s->reading->workers; own++) {
        if (own->has_block)
            s->lengths.items[own->parser.block] = (uint32_t)own->parser.lines;
        if (own->parser.bad.count && (!first || own->parser.bad.block < first->block))
            first = &own->parser.bad;
        count += own->parser.bad.count;
    }
    if (!first)
        return;
    uint64_t line = first->line + 1;
    for (size_t i = 0; i < first->block; i++)
        line += s->lengths.items[i];
    pgo_warn(s->reading->observer,
             "Invalid address in LBR record at line %" PRIu64 ": %s (%s has %" PRIu64
             " such; each is used up to the damage)",
             line, first->start, s->reading->path, count);
}

static bool conclude(script *s, pgo_failure *err)
{
    if (s->bad_mmap.count)
        pgo_warn(s->reading->observer, "Cannot parse mmap event: %s (%s has %" PRIu64 " such)",
                 s->bad_mmap.start, s->reading->path, s->bad_mmap.count);
    warn_of_bad_branches(s);
    for (unsigned i = 0; i < s->reading->workers; i++)
        if (s->workers[i].parser.samples)
            return true;
    if (s->is_accesses) {
        pgo_warn(s->reading->observer,
                 "%s has no PERF_RECORD_SAMPLE line; it should be the output of perf report -D",
                 s->reading->path);
        return true;
    }
    return pgo_fail(err, PGO_UNRECOGNIZED,
                    "Invalid perf script input! No line holds a sample; make it with perf script "
                    "--show-mmap-events -F ip,brstack (or -F pid,ip without branch records)");
}

bool pgo_read_script(pgo_reading *reading, bool is_accesses, pgo_failure *err)
{
    pgo_str head = pgo_stream_peek(&reading->stream, 4096, err);
    if (!check_head(head, err) ||
        !pgo_stream_skip(&reading->stream, head.size - pgo_skip_bom(head).size, err))
        return false;
    /* Accesses come after all events of the recording before them, whatever its clock. */
    script s = {.reading = reading,
                .is_accesses = is_accesses,
                .start = reading->stream.offset,
                .workers = PGO_NEW(worker_state, reading->workers, err),
                .time = is_accesses ? UINT64_C(1) << 63 : 1,
                .block_context.is_text = true};
    if (!s.workers)
        return false;
    pgo_branch_scanner *scan = pgo_branch_scanner_for(pgo_isa_best());
    for (unsigned i = 0; i < reading->workers; i++)
        s.workers[i].parser.scan = scan;
    pgo_stages stages = {take_block, parse_block, &s, reading->stream.is_file ? fetch_block : NULL};
    bool ok = pgo_reading_run(reading, stages, err) && conclude(&s, err);
    if (!is_accesses)
        reading->account->source = s.block_context.has_branches ? "branches" : "addresses";
    for (unsigned i = 0; i < reading->workers; i++) {
        pgo_script_parser_free(&s.workers[i].parser);
        free(s.workers[i].storage.items);
    }
    free(s.workers);
    free(s.carried.items);
    free(s.lengths.items);
    return ok;
}
