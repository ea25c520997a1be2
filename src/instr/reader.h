/* Reading an instrumented profile of any encoding, record by record, in the order of the file and
 * with nothing merged. Counters that several records of a raw module share are given once. Messages
 * do not carry the path; the caller adds it.
 *
 *     pgo_instr_reader reader;
 *     if (pgo_instr_reader_open(&reader, &source, true, err))
 *         while (pgo_instr_reader_next(&reader))
 *             use(reader.name, &reader.record);
 *     pgo_instr_reader_close(&reader);
 */
#ifndef PGO_INSTR_READER_H
#define PGO_INSTR_READER_H

#include "base/source.h"
#include "instr/format.h"
#include "instr/raw/sharing.h"
#include "instr/value_data.h"

/* Tells the format from the content. */
pgo_instr_format pgo_instr_sniff(pgo_source *source, pgo_failure *err);

/* "raw", "compact", "indexed" or "text". */
const char *pgo_instr_format_name(pgo_instr_format format);

typedef struct pgo_instr_reader {
    pgo_instr_format format;
    unsigned version; /* 0 for text */
    uint64_t flags;
    uint64_t memprof_offset; /* of the section in an indexed profile; 0 if there is none */
    bool lacks_correlation;  /* there are counters whose records are in the executable */
    pgo_extras extras;       /* complete once all records are read */

    /* The current record, valid until the next. */
    pgo_str name;
    uint64_t md5; /* as the file states it; 0 for text */
    pgo_record record;

    /* For the encodings. */
    pgo_source *source;
    pgo_failure *err;
    pgo_raw_sharing sharing;
    pgo_names *symbols; /* NULL unless asked for */
    pgo_arena arena;
    pgo_record_scratch scratch;
    const struct pgo_instr_encoding *encoding;
    void *state;
} pgo_instr_reader;

/* `source` stays open while the reader is used. `with_symbols` costs time, and is needed for
 * pgo_instr_reader_symbols. Every failure, of later calls too, is recorded in `err`. */
bool pgo_instr_reader_open(pgo_instr_reader *reader, pgo_source *source, bool with_symbols,
                           pgo_failure *err);

/* The same, with a choice that only LLVM's names have reason to make. */
bool pgo_instr_reader_open_as(pgo_instr_reader *reader, pgo_source *source, bool with_symbols,
                              pgo_raw_sharing sharing, pgo_failure *err);

/* False at the end, or on failure. */
bool pgo_instr_reader_next(pgo_instr_reader *reader);

/* Knows the targets of the current record, and all names once all records are read. */
pgo_namer pgo_instr_reader_symbols(pgo_instr_reader *reader);

/* Call it after every pgo_instr_reader_open, whatever that returned. */
void pgo_instr_reader_close(pgo_instr_reader *reader);

/* Whether it is a readable profile of front-end instrumentation. */
bool pgo_instr_is_front_end(pgo_source *source);

/* What an encoding provides. `state` is `state_size` zeroed bytes. */
typedef struct pgo_instr_encoding {
    size_t state_size;
    bool (*open)(pgo_instr_reader *reader);
    bool (*next)(pgo_instr_reader *reader);
    void (*close)(pgo_instr_reader *reader); /* may be NULL */
} pgo_instr_encoding;

extern const pgo_instr_encoding pgo_raw_encoding, pgo_indexed_encoding, pgo_text_encoding;

/* Makes `name` known to pgo_instr_reader_symbols, if symbols were asked for. */
bool pgo_instr_reader_learn(pgo_instr_reader *reader, uint64_t md5, pgo_str name);

#endif
