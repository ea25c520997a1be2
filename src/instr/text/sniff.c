/* Telling a text profile from a README or a log that lies beside it. */
#include "instr/text/text.h"

#include "base/lines.h"
#include "profile/foreign.h"

static bool has_control_bytes(pgo_str text)
{
    for (size_t i = 0; i < text.size; i++)
        if ((uint8_t)text.data[i] < ' ' && !pgo_is_blank(text.data[i]))
            return true;
    return false;
}

/* A colon, and then a word of letters and underscores. */
static bool is_flag(pgo_str line)
{
    if (line.size <= 2 || line.data[0] != ':')
        return false;
    for (size_t i = 1; i < line.size; i++) {
        bool is_letter = (unsigned)((line.data[i] | 0x20) - 'a') < 26;
        if (!is_letter && line.data[i] != '_')
            return false;
    }
    return true;
}

/* A profile starts with a flag, or with a name and then numbers. */
static pgo_instr_format judge_lines(pgo_lines *lines)
{
    unsigned seen = 0, numbers = 0;
    for (pgo_str line; seen < 4 && pgo_lines_next(lines, &line);) {
        uint64_t number;
        line = pgo_str_trim(line);
        if (seen == 0 && is_flag(line))
            return PGO_INSTR_TEXT;
        if (seen == 1 && pgo_str_is(line, "# Func Hash:"))
            return PGO_INSTR_TEXT;
        if (line.data[0] == '#')
            continue;
        if (seen > 0) /* the first is the name */
            numbers += pgo_str_to_u64(line, 0, &number);
        seen++;
    }
    if (seen == 0)
        return PGO_INSTR_EMPTY;
    /* The addresses that perf script prints can pass for numbers. */
    if (numbers < 2 || pgo_identify_foreign(lines->source).kind == PGO_FOREIGN_RECORDING)
        return PGO_INSTR_OTHER_TEXT;
    return PGO_INSTR_TEXT;
}

pgo_instr_format pgo_text_sniff(pgo_source *source, pgo_failure *err)
{
    /* Text that the line reader refuses, such as UTF-16, is left to it for the message. */
    pgo_str head = pgo_source_head(source, 8, err);
    bool is_utf16 = pgo_str_starts(head, "\xff\xfe") || pgo_str_starts(head, "\xfe\xff");
    if (!pgo_ok(err))
        return PGO_NOT_INSTR;
    if (!is_utf16 && has_control_bytes(head))
        return PGO_NOT_INSTR;
    char first_bytes[8];
    head.data = memcpy(first_bytes, head.data, head.size); /* the window is about to move */
    pgo_lines lines;
    if (!pgo_lines_try(&lines, source, err))
        return PGO_INSTR_OTHER_TEXT;
    bool is_ascii = true;
    for (head = pgo_skip_bom(head); head.size; head = pgo_str_after(head, 1))
        is_ascii &= (uint8_t)head.data[0] < 0x80;
    pgo_instr_format format = judge_lines(&lines);
    if (format == PGO_INSTR_OTHER_TEXT && !is_ascii)
        return PGO_NOT_INSTR;
    return format;
}
