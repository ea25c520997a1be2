#include "base/lines.h"

pgo_str pgo_skip_bom(pgo_str head)
{
    return pgo_str_starts(head, "\xef\xbb\xbf") ? pgo_str_after(head, 3) : head;
}

bool pgo_lines_start(pgo_lines *lines, pgo_source *source, pgo_failure *err)
{
    pgo_str head = pgo_source_head(source, 4096, err), first, rest;
    *lines = (pgo_lines){.source = source, .err = err};
    if (pgo_str_starts(head, "\xff\xfe") || pgo_str_starts(head, "\xfe\xff"))
        return pgo_fail(err, PGO_MALFORMED, "the text is in UTF-16; save it as UTF-8");
    pgo_str_split(pgo_skip_bom(head), '\n', &first, &rest);
    /* A file with a NUL is no text, and its reader has a better message. */
    if (pgo_str_split(pgo_str_trim(first), '\r', &first, &rest) && !memchr(head.data, 0, head.size))
        return pgo_fail(err, PGO_MALFORMED,
                        "line 1 ends in a bare carriage return; save the text with LF or CRLF "
                        "line endings");
    return pgo_ok(err);
}

bool pgo_lines_try(pgo_lines *lines, pgo_source *source, pgo_failure *err)
{
    pgo_failure failure;
    pgo_failure_clear(&failure);
    bool is_text = pgo_lines_start(lines, source, &failure);
    lines->err = err;
    if (!is_text && failure.status != PGO_MALFORMED)
        pgo_failure_take(err, &failure);
    return is_text;
}

/* Looks for the end of the line in what the window holds. If it is not there, the window is loaded
 * again from the line's start, twice as large, so a long line costs time in proportion to it. */
static bool next_raw_line(pgo_lines *lines, pgo_str *line)
{
    pgo_source *source = lines->source;
    uint64_t left = source->size - lines->offset;
    for (uint64_t wanted = 1; left && pgo_ok(lines->err);) {
        const uint8_t *start = pgo_source_view(source, lines->offset, wanted, "text", lines->err);
        if (!start)
            break;
        size_t held = source->window_end - lines->offset;
        const uint8_t *end = memchr(start, '\n', held);
        if (end || held == left) {
            *line = (pgo_str){(const char *)start, end ? (size_t)(end - start) : held};
            lines->offset += line->size + (end != NULL);
            lines->number++;
            return true;
        }
        wanted = pgo_min(2 * (uint64_t)held, left);
    }
    return false;
}

bool pgo_lines_next(pgo_lines *lines, pgo_str *line)
{
    while (next_raw_line(lines, line)) {
        *line = pgo_skip_bom(*line);
        while (line->size && pgo_is_blank(line->data[line->size - 1]))
            line->size--;
        if (line->size)
            return true;
    }
    return false;
}
