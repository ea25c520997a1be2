#include "coverage/mapping/sections.h"

#include "base/cpu.h"
#include "base/hash.h"
#include "base/zlib.h"
#include "coverage/mapping/malformed.h"
#include "coverage/path.h"

enum { UNIT_HEADER_SIZE = 16, RECORD_SIZE = 28, READ_AHEAD = 2048 };

/* The last item of a section need not be padded. */
static void skip_padding(pgo_cursor *c)
{
    c->at = pgo_min(c->at + pgo_padding8(c->at), c->limit);
}

static pgo_str take_text(pgo_cursor *c, uint64_t size, const char *what)
{
    const uint8_t *text = pgo_take(c, size, 1, what);
    return text ? (pgo_str){(const char *)text, size} : (pgo_str){"", 0};
}

static size_t old_record_size(const pgo_cov_sections *sections, unsigned version)
{
    if (version >= PGO_COV_NAME_HASHES)
        return 20;
    return sections->is_64_bit ? 24 : 20;
}

bool pgo_cov_next_unit(const pgo_cov_sections *sections, pgo_cursor *c, pgo_cov_stored_unit *unit)
{
    if (!pgo_cursor_more(c))
        return false;
    const char *what = "the header of a translation unit";
    size_t at = c->at;
    uint64_t record_count = pgo_read_u32(c, what), files_size = pgo_read_u32(c, what);
    uint64_t mappings_size = pgo_read_u32(c, what), version = pgo_read_u32(c, what) + UINT64_C(1);
    if (version > PGO_COV_NEWEST_VERSION) {
        pgo_failure_set_as(c->err, PGO_UNSUPPORTED, PGO_COV_UNSUPPORTED,
                           "the translation unit at byte %zu is of version %" PRIu64
                           ", and the newest that pgokit knows is %d",
                           at, version, PGO_COV_NEWEST_VERSION);
        pgo_failure_advise(c->err, "update pgokit");
        return false;
    }
    if (version >= PGO_COV_RECORDS_APART && (record_count || mappings_size))
        return pgo_cov_malformed(c->err, "%s at byte %zu claims records of its own", what, at);
    unit->version = (unsigned)version;
    unit->records = pgo_take_cursor(c, record_count * old_record_size(sections, unit->version),
                                    "the records of a translation unit");
    unit->files = take_text(c, files_size, "the files of a translation unit");
    unit->mappings = pgo_take_cursor(c, mappings_size, "the mappings of a translation unit");
    skip_padding(c);
    return pgo_ok(c->err);
}

static pgo_str read_pointed_name(const pgo_cov_sections *sections, pgo_cursor *c)
{
    const char *what = "a function's record";
    size_t at = c->at;
    uint64_t address = sections->is_64_bit ? pgo_read_u64(c, what) : pgo_read_u32(c, what);
    uint64_t size = pgo_read_u32(c, what);
    if (size && sections->names.count) {
        const pgo_embedded_content *names = sections->names.items;
        uint64_t offset = address - names->address;
        if (pgo_add_saturating(offset, size) <= names->bytes.size)
            return (pgo_str){names->bytes.data + offset, size};
    }
    pgo_cov_malformed(c->err, "%s at byte %zu points at no name", what, at);
    return (pgo_str){"", 0};
}

bool pgo_cov_next_record_of_unit(const pgo_cov_sections *sections, pgo_cov_stored_unit *unit,
                                 pgo_cov_stored_record *record)
{
    const char *what = "a function's record";
    pgo_cursor *c = &unit->records;
    if (!pgo_cursor_more(c))
        return false;
    *record = (pgo_cov_stored_record){0};
    if (unit->version >= PGO_COV_NAME_HASHES) {
        record->md5 = pgo_read_u64(c, what);
    } else {
        record->name = read_pointed_name(sections, c);
        record->md5 = pgo_md5(record->name);
    }
    uint32_t size = pgo_read_u32(c, what);
    record->hash = pgo_read_u64(c, what);
    record->mapping = take_text(&unit->mappings, size, "a function's mapping");
    return pgo_ok(c->err);
}

bool pgo_cov_next_record(pgo_cursor *c, pgo_cov_stored_record *record)
{
    const uint8_t *at = pgo_cursor_more(c) ? pgo_take(c, 1, RECORD_SIZE, "a function's record") : 0;
    if (!at)
        return false;
    /* Each record tells where the next one is, so without this every miss would wait for the last.
     */
    if (pgo_cursor_left(c) > READ_AHEAD + 64) {
        pgo_prefetch(at + READ_AHEAD);
        pgo_prefetch(at + READ_AHEAD + 64);
    }
    *record = (pgo_cov_stored_record){
        .md5 = pgo_load64(at, c->big_endian),
        .hash = pgo_load64(at + 12, c->big_endian),
        .unit_md5 = pgo_load64(at + 20, c->big_endian),
        .mapping = take_text(c, pgo_load32(at + 8, c->big_endian), "a function's mapping")};
    skip_padding(c);
    return pgo_ok(c->err);
}

/* The files are a count, from version 4 on the plain size and the packed size (0: not compressed),
 * and then each path after its size. */
bool pgo_cov_read_paths(const pgo_cov_stored_unit *unit, pgo_str directory, pgo_cov_take_path *take,
                        void *context, pgo_failure *err)
{
    const char *what = "the files of a translation unit";
    pgo_cursor c = pgo_cursor_over(unit->files.data, unit->files.size, err);
    pgo_buffer plain = {.err = err}, joined = {.err = err};
    uint64_t count = pgo_read_uleb(&c, what);
    if (count == 0)
        return pgo_cov_malformed(err, "a translation unit has no files");
    if (unit->version >= PGO_COV_RECORDS_APART) {
        uint64_t plain_size = pgo_read_uleb(&c, what);
        pgo_str packed = take_text(&c, pgo_read_uleb(&c, what), what);
        pgo_inflater inflater = {0};
        if (packed.size && pgo_inflate(&inflater, packed, plain_size, &plain))
            c = pgo_cursor_over(plain.data, plain.size, err);
        pgo_inflater_free(&inflater);
    }
    bool has_directory = unit->version >= PGO_COV_RELATIVE_FILES;
    for (uint64_t i = 0; i < count && pgo_ok(err); i++) {
        pgo_str path = take_text(&c, pgo_read_uleb(&c, what), "the path of a file");
        if (has_directory && i == 0) {
            directory = directory.size ? directory : path;
        } else if (has_directory && !pgo_str_starts(path, "/")) {
            joined.size = 0;
            pgo_put_normal_path_under(&joined, directory, path);
            path = pgo_buffer_text(&joined);
        }
        if (path.size > PGO_COV_MAX_PATH)
            pgo_cov_malformed(err, "a path is longer than the limit of %d bytes", PGO_COV_MAX_PATH);
        if (pgo_ok(err))
            take(context, path, err);
    }
    pgo_buffer_free(&plain);
    pgo_buffer_free(&joined);
    return pgo_ok(err);
}

/*     "llvmcovm", u64 version, ULEB size of names, ULEB their address, names,
 *     [ULEB size of units], padding to 8, units, padding to 8, records
 *
 * The first version, which reads "testdata", lacks the size and so holds only one unit with records
 * apart. */
#define TEST_MAGIC "llvmcovm"
#define FIRST_TEST_VERSION UINT64_C(0x6174616474736574)
enum { SECOND_TEST_VERSION = 1 };

bool pgo_cov_is_test_file(pgo_str head)
{
    return pgo_str_starts(head, TEST_MAGIC);
}

bool pgo_cov_read_test_file(pgo_str file, pgo_cov_sections *sections, pgo_embedded_content parts[3],
                            pgo_failure *err)
{
    pgo_cursor c = pgo_cursor_over(file.data, file.size, err);
    pgo_take(&c, 1, strlen(TEST_MAGIC), "the header");
    uint64_t version = pgo_read_u64(&c, "the header");
    if (version != FIRST_TEST_VERSION && version != SECOND_TEST_VERSION)
        return pgo_fail_as(err, PGO_UNSUPPORTED, PGO_COV_UNSUPPORTED,
                           "there is no .covmapping version %" PRIu64, version);
    pgo_embedded_content *units = &parts[0], *records = &parts[1], *names = &parts[2];
    *sections = (pgo_cov_sections){{units, 1}, {records, 1}, {names, 1}, .is_64_bit = true};
    uint64_t names_size = pgo_read_uleb(&c, "the size of the names");
    names->address = pgo_read_uleb(&c, "the address of the names");
    names->bytes = take_text(&c, names_size, "the names");
    uint64_t units_size = version == SECOND_TEST_VERSION ? pgo_read_uleb(&c, "a size") : 0;
    skip_padding(&c);
    pgo_cursor peek = c;
    const uint8_t *header = pgo_take(&peek, 1, UNIT_HEADER_SIZE, "a translation unit");
    if (header && version == FIRST_TEST_VERSION)
        units_size = pgo_le32(header + 12) < PGO_COV_RECORDS_APART - 1
                         ? pgo_cursor_left(&c)
                         : UINT64_C(0) + UNIT_HEADER_SIZE + pgo_le32(header + 4);
    units->bytes = take_text(&c, units_size, "the translation units");
    skip_padding(&c);
    records->bytes = take_text(&c, pgo_cursor_left(&c), "the records");
    return pgo_ok(err);
}

static void put_padded(pgo_buffer *out, pgo_str section, bool is_last)
{
    pgo_put_block(out, section.data, section.size);
    pgo_put_repeated(out, '\0', is_last ? 0 : pgo_padding8(section.size));
}

void pgo_cov_put_test_file(pgo_buffer *out, const pgo_cov_sections *sections)
{
    const pgo_embedded_content *names = sections->names.items;
    pgo_str units = sections->units.items->bytes;
    pgo_buffer head = {.err = out->err};
    pgo_put(&head, TEST_MAGIC);
    pgo_put_le64(&head, SECOND_TEST_VERSION);
    pgo_put_uleb(&head, names->bytes.size);
    pgo_put_uleb(&head, names->address);
    pgo_put_str(&head, names->bytes);
    pgo_put_uleb(&head, units.size);
    put_padded(out, pgo_buffer_text(&head), false);
    put_padded(out, units, false);
    for (size_t i = 0; i < sections->records.count; i++)
        put_padded(out, sections->records.items[i].bytes, i + 1 == sections->records.count);
    pgo_buffer_free(&head);
}
