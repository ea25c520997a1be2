/* Telling a sample profile in text from other text. */
#include "sample/text/text.h"

#include "base/lines.h"

static bool next_statement(pgo_lines *lines, pgo_str *line)
{
    while (pgo_lines_next(lines, line))
        if (!pgo_str_starts(pgo_str_trim(*line), "#"))
            return true;
    return false;
}

static bool start_at_heading(pgo_lines *lines, pgo_source *source, pgo_str *line, pgo_failure *err)
{
    if (!pgo_lines_try(lines, source, err) || !next_statement(lines, line))
        return false;
    return pgo_sample_is_heading(*line);
}

bool pgo_sample_sniff_text(pgo_source *source, pgo_failure *err)
{
    pgo_str head = pgo_source_head(source, 64, err);
    if (head.size == 0 || memchr(head.data, 0, head.size))
        return false;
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

/* Whether `line` is indented and starts with "LOCATION:" or "!KEY:". */
static bool looks_like_body(pgo_str line)
{
    pgo_str place, rest;
    if (line.data[0] != ' ')
        return false;
    if (!pgo_str_split(pgo_str_trim(line), ':', &place, &rest) || place.size == 0)
        return false;
    return place.data[0] == '!' || is_digit(place.data[place.size - 1]);
}

bool pgo_sample_text_is_note(pgo_source *source, pgo_failure *err)
{
    pgo_lines lines;
    pgo_str line;
    if (!start_at_heading(&lines, source, &line, err) || !ends_in_time(line))
        return false;
    while (next_statement(&lines, &line))
        if (!pgo_sample_is_heading(line))
            return !looks_like_body(line);
    return true;
}
