/* The data-access part of a section of version 4:
 *
 *     u64 strings that records refer to, u64 cold symbols, u64 bytes of text
 *     the text of both, padded to 8: blocks of {uleb size, uleb packed size or 0, bytes},
 *                                    with the byte 1 between strings
 *     u64 count, then that many cold hashes
 *     u64 count, then that many {u64 string or hash, u8 is a hash, u64 accesses,
 *                                u64 count, then that many {u64 string, u32 line}}
 */
#include "memprof/data_access.h"

#include "base/zlib.h"

#define SEPARATOR '\1'

typedef PGO_VEC(pgo_str) string_list;

static void read_strings(pgo_data_access *data, pgo_cursor *in, uint64_t referred,
                         string_list *strings)
{
    pgo_inflater inflater = {0};
    pgo_buffer plain = {.err = in->err};
    while (pgo_cursor_more(in)) {
        uint64_t size = pgo_read_uleb(in, "size of data symbols");
        uint64_t packed = pgo_read_uleb(in, "packed size of data symbols");
        pgo_str text = {.size = packed ? packed : size};
        text.data = (const char *)pgo_take(in, text.size, 1, "data symbols");
        plain.size = 0;
        if (text.data && packed && pgo_inflate(&inflater, text, size, &plain))
            text = pgo_buffer_text(&plain);
        if (pgo_ok(in->err))
            text = pgo_arena_copy(&data->arena, text, in->err);
        for (bool more = true; more && pgo_ok(in->err);) {
            pgo_str string;
            more = pgo_str_split(text, SEPARATOR, &string, &text);
            if (strings->count < referred)
                (void)PGO_PUSH(strings, in->err, string);
            else
                (void)PGO_PUSH(&data->cold_symbols, in->err, string);
        }
    }
    pgo_inflater_free(&inflater);
    pgo_buffer_free(&plain);
}

static pgo_str string_at(const string_list *strings, uint64_t number, const pgo_cursor *in)
{
    if (number < strings->count)
        return strings->items[number];
    pgo_failure_set(in->err, PGO_MALFORMED,
                    "before byte 0x%" PRIx64 ": a data access refers to string %" PRIu64 " of %zu",
                    pgo_cursor_offset(in), number, strings->count);
    return pgo_str_of("");
}

static void read_records(pgo_data_access *data, pgo_cursor *in, const string_list *strings)
{
    pgo_data_record record = {0};
    for (uint64_t left = pgo_read_u64(in, "number of data accesses"); left && pgo_ok(in->err);
         left--) {
        uint64_t key = pgo_read_u64(in, "data symbol");
        bool is_literal = pgo_read_u8(in, "kind of data symbol");
        record.symbol = is_literal ? pgo_str_of("") : string_at(strings, key, in);
        record.hash = is_literal ? key : 0;
        record.count = pgo_read_u64(in, "access count");
        record.locations.count = 0;
        for (uint64_t n = pgo_read_u64(in, "number of locations"); n && pgo_ok(in->err); n--) {
            pgo_data_location location = {string_at(strings, pgo_read_u64(in, "file name"), in)};
            location.line = pgo_read_u32(in, "line");
            (void)PGO_PUSH(&record.locations, in->err, location);
        }
        pgo_data_access_add(data, &record, in->err);
    }
    free(record.locations.items);
}

bool pgo_data_access_read(pgo_data_access *data, pgo_cursor *in)
{
    string_list strings = {0};
    uint64_t referred = pgo_read_u64(in, "number of data symbols");
    pgo_read_u64(in, "number of cold data symbols");
    uint64_t size = pgo_read_u64(in, "size of data symbols");
    pgo_cursor text = pgo_take_cursor(in, size, "data symbols");
    read_strings(data, &text, referred, &strings);
    pgo_take(in, pgo_padding8(size), 1, "padding");
    for (uint64_t n = pgo_read_u64(in, "number of cold hashes"); n && pgo_ok(in->err); n--)
        (void)PGO_PUSH(&data->cold_hashes, in->err, pgo_read_u64(in, "cold hash"));
    read_records(data, in, &strings);
    free(strings.items);
    return pgo_ok(in->err);
}

/* Strings numbered in the order of their first use. LLVM's reader needs them distinct. */
typedef struct string_table {
    string_list list;
    pgo_index index;
} string_table;

static uint64_t number_string(string_table *table, pgo_str text, pgo_failure *err)
{
    uint64_t hash = pgo_hash_bytes(text.data, text.size);
    pgo_probe probe = pgo_index_probe(&table->index, hash);
    for (uint32_t id; pgo_index_next(&table->index, &probe, &id);)
        if (pgo_str_equal(table->list.items[id], text))
            return id;
    size_t id = table->list.count;
    if (PGO_PUSH(&table->list, err, text))
        pgo_index_add(&table->index, hash, id, err);
    return id;
}

static void put_records(const pgo_data_access *data, string_table *table, pgo_buffer *out)
{
    pgo_put_le64(out, data->records.count);
    for (size_t i = 0; i < data->records.count; i++) {
        const pgo_data_record *record = &data->records.items[i];
        bool is_literal = record->symbol.size == 0;
        pgo_put_le64(out,
                     is_literal ? record->hash : number_string(table, record->symbol, out->err));
        pgo_put_char(out, (char)is_literal);
        pgo_put_le64(out, record->count);
        pgo_put_le64(out, record->locations.count);
        for (size_t j = 0; j < record->locations.count; j++) {
            pgo_put_le64(out, number_string(table, record->locations.items[j].file, out->err));
            pgo_put_le32(out, record->locations.items[j].line);
        }
    }
}

/* Not compressed, so that a compiler built without zlib reads it too. */
static void put_strings(const string_list *strings, pgo_buffer *out)
{
    pgo_buffer block = {.err = out->err};
    uint64_t size = strings->count - 1;
    for (size_t i = 0; i < strings->count; i++)
        size += strings->items[i].size;
    if (strings->count)
        pgo_put_uleb(&block, size);
    for (size_t i = 0; i < strings->count; i++) {
        pgo_put_char(&block, i ? SEPARATOR : 0); /* the first is the packed size */
        pgo_put_str(&block, strings->items[i]);
    }
    pgo_put_le64(out, block.size);
    pgo_put_bytes(out, block.data, block.size);
    pgo_put_repeated(out, 0, pgo_padding8(block.size));
    pgo_buffer_free(&block);
}

void pgo_data_access_write(const pgo_data_access *data, pgo_buffer *out)
{
    string_table table = {0};
    pgo_buffer records = {.err = out->err};
    put_records(data, &table, &records);
    pgo_put_le64(out, table.list.count);
    pgo_put_le64(out, data->cold_symbols.count);
    for (size_t i = 0; i < data->cold_symbols.count; i++)
        (void)PGO_PUSH(&table.list, out->err, data->cold_symbols.items[i]);
    put_strings(&table.list, out);
    pgo_put_le64(out, data->cold_hashes.count);
    for (size_t i = 0; i < data->cold_hashes.count; i++)
        pgo_put_le64(out, data->cold_hashes.items[i]);
    pgo_put_bytes(out, records.data, records.size);
    pgo_buffer_free(&records);
    free(table.list.items);
    pgo_index_free(&table.index);
}
