#include "sample/read.h"

#include "base/lines.h"
#include "profile/foreign.h"
#include "sample/binary/layout.h"
#include "sample/list.h"
#include "sample/reader.h"
#include "sample/unsorted.h"

void pgo_sample_file_free(pgo_sample_file *file)
{
    free(file->summary.entries.items);
    free(file->sections.items);
    *file = (pgo_sample_file){0};
}

const pgo_sample_name *pgo_sample_reader_name(pgo_sample_reader *r, pgo_str text)
{
    r->file->has_text_names = true;
    pgo_buffer room = {.err = r->err};
    text = pgo_path_map_apply(r->options->paths, pgo_remap_apply(r->options->remap, text), &room);
    const pgo_sample_name *name = pgo_sample_intern(r->profile->names, text, r->err);
    if (room.data)
        pgo_buffer_free(&room);
    return name;
}

const pgo_sample_name *pgo_sample_reader_no_name(pgo_sample_reader *r, uint64_t index,
                                                 uint64_t offset)
{
    pgo_failure_set(r->err, PGO_MALFORMED,
                    "Truncated function name table: byte 0x%" PRIx64 " refers to name %" PRIu64
                    " of %zu",
                    offset, index, r->names.count);
    return NULL;
}

bool pgo_sample_reader_too_deep(const pgo_cursor *c)
{
    if (pgo_ok(c->err)) {
        pgo_sample_too_deep(c->err);
        pgo_failure_at(c->err, "byte 0x%" PRIx64, pgo_cursor_offset(c));
    }
    return false;
}

static bool sniff_binary(pgo_str head, pgo_sample_format *format)
{
    pgo_failure ignored;
    pgo_failure_clear(&ignored);
    pgo_cursor c = pgo_cursor_over(head.data, head.size, &ignored);
    switch (pgo_read_uleb(&c, "magic") ^ PGO_SAMPLE_MAGIC) {
    case PGO_SAMPLE_MAGIC_EXTENDED:
        *format = PGO_SAMPLE_EXTENDED;
        return true;
    case PGO_SAMPLE_MAGIC_BINARY:
        *format = PGO_SAMPLE_BINARY;
        return true;
    case PGO_SAMPLE_MAGIC_COMPACT:
        *format = PGO_SAMPLE_COMPACT;
        return true;
    default:
        break;
    }
    /* A .gcda file of coverage counts has the same magic, but a time stamp where this has 0. */
    *format = PGO_SAMPLE_GCOV;
    return head.size >= 12 && pgo_le32(head.data) == PGO_GCOV_MAGIC && !pgo_le32(head.data + 8);
}

static bool next_statement(pgo_lines *lines, pgo_str *line)
{
    while (pgo_lines_next(lines, line))
        if (!pgo_str_starts(pgo_str_trim(*line), "#"))
            return true;
    return false;
}

static bool start_at_heading(pgo_lines *lines, pgo_source *source, pgo_str *line, pgo_failure *err)
{
    return pgo_lines_try(lines, source, err) && next_statement(lines, line) &&
           pgo_sample_is_heading(*line);
}

static bool sniff_text(pgo_source *source, pgo_failure *err)
{
    pgo_lines lines;
    pgo_str line;
    return start_at_heading(&lines, source, &line, err);
}

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

/* A heading ends in two numbers, so only their widths and the hour are left to check. */
static bool ends_in_time(pgo_str heading)
{
    const char *end = heading.data + heading.size;
    return heading.size >= 7 && end[-3] == ':' && end[-6] == ':' && is_digit(end[-7]);
}

bool pgo_sample_is_note(pgo_source *source, pgo_failure *err)
{
    pgo_lines lines;
    pgo_str line, place, rest;
    if (!start_at_heading(&lines, source, &line, err) || !ends_in_time(line))
        return false;
    while (next_statement(&lines, &line))
        if (!pgo_sample_is_heading(line))
            return line.data[0] != ' ' || !pgo_str_split(pgo_str_trim(line), ':', &place, &rest) ||
                   !place.size || (place.data[0] != '!' && !is_digit(place.data[place.size - 1]));
    return true;
}

bool pgo_sample_sniff(pgo_source *source, pgo_sample_format *format, pgo_failure *err)
{
    pgo_str head = pgo_source_head(source, 64, err);
    if (sniff_binary(head, format))
        return true;
    *format = PGO_SAMPLE_TEXT;
    return head.size && !memchr(head.data, 0, head.size) && sniff_text(source, err);
}

static bool refuse(pgo_source *source, pgo_failure *err)
{
    pgo_str head = pgo_source_head(source, 64, err);
    pgo_lines lines;
    bool is_utf16 = pgo_str_starts(head, "\xff\xfe") || pgo_str_starts(head, "\xfe\xff");
    if ((is_utf16 || !memchr(head.data, 0, head.size)) && !pgo_lines_start(&lines, source, err))
        return false;
    pgo_failure_set(err, PGO_UNRECOGNIZED, "Unrecognized sample profile encoding format: %s",
                    source->size ? "byte 0 starts no binary format, and line 1 (after any "
                                   "comments) is not NAME:TOTAL:HEAD"
                                 : "the file is empty");
    pgo_explain_foreign(source, err);
    return false;
}

bool pgo_sample_read(pgo_source *source, const pgo_sample_read_options *options,
                     pgo_sample_profile *profile, pgo_sample_file *file, pgo_failure *err)
{
    static bool (*const readers[])(pgo_sample_reader *) = {
        [PGO_SAMPLE_EXTENDED] = pgo_sample_read_extended, [PGO_SAMPLE_TEXT] = pgo_sample_read_text,
        [PGO_SAMPLE_BINARY] = pgo_sample_read_binary,     [PGO_SAMPLE_GCOV] = pgo_sample_read_gcov,
        [PGO_SAMPLE_COMPACT] = pgo_sample_read_binary,
    };
    if (!pgo_sample_sniff(source, &file->format, err))
        return refuse(source, err);
    pgo_sample_reader r = {source, options, profile, file, err};
    profile->traits.flow_sensitive = options->flow_sensitive &&
                                     file->format != PGO_SAMPLE_EXTENDED &&
                                     file->format != PGO_SAMPLE_GCOV;
    pgo_sample_unsorted loose = {0};
    profile->loose = &loose;
    readers[file->format](&r);
    pgo_sample_unsorted_finish(&loose);
    profile->loose = NULL;
    free(r.names.items);
    free(r.contexts.items);
    pgo_map_free(&r.moved_md5s);
    if (err->status == PGO_TRUNCATED) {
        err->heading = "Truncated profile data";
        pgo_failure_advise(err, "the file was probably cut short, so copy or make it again");
    } else if (err->status == PGO_MALFORMED && file->format != PGO_SAMPLE_TEXT) {
        err->heading = "Malformed sample profile data";
    }
    return pgo_ok(err);
}

bool pgo_sample_ensure_summary(const pgo_sample_profile *profile, pgo_sample_grouping grouping,
                               pgo_sample_file *file, pgo_failure *err)
{
    if (!file->has_summary)
        file->has_summary = pgo_sample_summarize(profile, grouping, &file->summary, err);
    return file->has_summary;
}

pgo_sample_profile *pgo_sample_load(const char *path, pgo_sample_names *names, pgo_failure *err)
{
    pgo_source source = {0};
    pgo_sample_file file = {0};
    pgo_sample_profile *profile = pgo_sample_new(names, err);
    if (profile && pgo_source_open(&source, path, err) &&
        pgo_sample_read(&source, &(pgo_sample_read_options){0}, profile, &file, err)) {
        pgo_sample_tidy_symbols(profile);
    } else {
        pgo_failure_in(err, path);
        pgo_sample_free(profile);
        profile = NULL;
    }
    pgo_sample_file_free(&file);
    pgo_source_free(&source);
    return profile;
}
