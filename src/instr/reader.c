#include "instr/reader.h"

#include "instr/compact/format.h"
#include "instr/indexed/format.h"
#include "instr/raw/format.h"
#include "instr/text/text.h"
#include "profile/foreign.h"

/* What only might be text goes to the text reader, which can say what is wrong with it. */
static const struct {
    const char *name;
    bool (*has_magic)(pgo_str head); /* NULL for text */
    const pgo_instr_encoding *encoding;
} formats[] = {
    [PGO_NOT_INSTR] = {"text"},
    [PGO_INSTR_EMPTY] = {"text", NULL, &pgo_text_encoding},
    [PGO_INSTR_RAW] = {"raw", pgo_raw_sniff, &pgo_raw_encoding},
    [PGO_INSTR_COMPACT] = {"compact", pgo_compact_sniff, &pgo_raw_encoding},
    [PGO_INSTR_INDEXED] = {"indexed", pgo_indexed_sniff, &pgo_indexed_encoding},
    [PGO_INSTR_TEXT] = {"text", NULL, &pgo_text_encoding},
    [PGO_INSTR_OTHER_TEXT] = {"text", NULL, &pgo_text_encoding},
};

pgo_instr_format pgo_instr_sniff(pgo_source *source, pgo_failure *err)
{
    pgo_str head = pgo_source_head(source, 8, err);
    for (size_t i = 0; i < PGO_COUNT(formats); i++)
        if (formats[i].has_magic && formats[i].has_magic(head))
            return (pgo_instr_format)i;
    return pgo_text_sniff(source, err);
}

const char *pgo_instr_format_name(pgo_instr_format format)
{
    return formats[format].name;
}

static bool fail_unrecognized(pgo_source *source, pgo_failure *err)
{
    pgo_str head = pgo_source_head(source, 8, err);
    if (!pgo_ok(err))
        return false;
    pgo_failure_set(err, PGO_UNRECOGNIZED,
                    "unrecognized instrumentation profile encoding format: expected the magic "
                    "number or the text of a profile, found the bytes");
    for (size_t i = 0; i < head.size; i++)
        pgo_failure_append(err, " %02x", (uint8_t)head.data[i]);
    pgo_explain_foreign(source, err);
    return false;
}

bool pgo_instr_reader_open(pgo_instr_reader *reader, pgo_source *source, bool with_symbols,
                           pgo_failure *err)
{
    return pgo_instr_reader_open_as(reader, source, with_symbols, PGO_SHARED_ONCE, err);
}

bool pgo_instr_reader_open_as(pgo_instr_reader *reader, pgo_source *source, bool with_symbols,
                              pgo_raw_sharing sharing, pgo_failure *err)
{
    *reader = (pgo_instr_reader){.source = source, .err = err, .sharing = sharing};
    reader->format = pgo_instr_sniff(source, err);
    if (!pgo_ok(err))
        return false;
    if (reader->format == PGO_NOT_INSTR)
        return fail_unrecognized(source, err);
    if (reader->format == PGO_INSTR_OTHER_TEXT && pgo_identify_foreign(source).what)
        return fail_unrecognized(source, err);
    if (source->size == 0)
        return pgo_fail(err, PGO_TRUNCATED,
                        "empty raw profile file; the program was probably killed before it could "
                        "write its profile");
    /* A raw record has only the MD5 of its name, so that reader needs the set in any case. */
    if (with_symbols || pgo_instr_is_dump(reader->format)) {
        reader->symbols = pgo_names_new(0, err);
        if (!reader->symbols)
            return false;
    }
    reader->encoding = formats[reader->format].encoding;
    reader->state = pgo_alloc(1, reader->encoding->state_size, err);
    if (!reader->state)
        return false;
    return reader->encoding->open(reader);
}

bool pgo_instr_reader_next(pgo_instr_reader *reader)
{
    return pgo_ok(reader->err) && reader->encoding->next(reader);
}

bool pgo_instr_reader_learn(pgo_instr_reader *reader, uint64_t md5, pgo_str name)
{
    if (!reader->symbols)
        return true;
    return pgo_names_add(reader->symbols, md5, name, &reader->arena, reader->err) != NULL;
}

static pgo_str find_symbol(void *context, uint64_t md5)
{
    const pgo_name *name = pgo_names_find_md5(context, md5);
    return name ? pgo_name_str(name) : (pgo_str){"", 0};
}

pgo_namer pgo_instr_reader_symbols(pgo_instr_reader *reader)
{
    return (pgo_namer){find_symbol, reader->symbols};
}

void pgo_instr_reader_close(pgo_instr_reader *reader)
{
    if (reader->state && reader->encoding->close)
        reader->encoding->close(reader);
    free(reader->state);
    pgo_names_free(reader->symbols);
    pgo_extras_free(&reader->extras);
    pgo_record_scratch_free(&reader->scratch);
    pgo_arena_free(&reader->arena);
    *reader = (pgo_instr_reader){0};
}

bool pgo_instr_is_front_end(pgo_source *source)
{
    pgo_failure unread = {0};
    pgo_instr_reader reader;
    bool is_front_end =
        pgo_instr_reader_open(&reader, source, false, &unread) && !(reader.flags & PGO_FLAG_IR);
    pgo_instr_reader_close(&reader);
    return is_front_end;
}
