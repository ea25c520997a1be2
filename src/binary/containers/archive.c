#include "binary/containers/archive.h"

#include "binary/fields.h"

enum { MAGIC_SIZE = 8, HEADER_SIZE = 60, NAME_SIZE = 16, SIZE_AT = 48, SIZE_DIGITS = 10 };

/* The tables come first: Windows has two of symbols, one of names, and two more for ARM64EC. */
enum { MAX_TABLES = 5 };

typedef struct reader {
    pgo_cursor c;
    bool is_thin;
    pgo_str long_names;
    size_t header_at; /* of the member that is being read */
} reader;

bool pgo_archive_recognize(pgo_str head)
{
    return pgo_str_starts(head, "!<arch>\n") || pgo_str_starts(head, "!<thin>\n");
}

static reader reader_of(pgo_str file, pgo_failure *err)
{
    reader r = {pgo_cursor_over(file.data, file.size, err), pgo_str_starts(file, "!<thin>\n"),
                .long_names = {"", 0}};
    pgo_take(&r.c, MAGIC_SIZE, 1, "magic");
    return r;
}

static void fail_header(const reader *r, const char *fault)
{
    pgo_failure_set(r->c.err, PGO_MALFORMED, "the header of the member at byte %zu %s",
                    r->header_at, fault);
}

static uint64_t decimal(const reader *r, pgo_str text, const char *fault)
{
    uint64_t value;
    if (pgo_str_to_u64(pgo_str_trim(text), 10, &value))
        return value;
    fail_header(r, fault);
    return 0;
}

static pgo_str without_final_slash(pgo_str name)
{
    if (name.size && name.data[name.size - 1] == '/')
        name.size--;
    return name;
}

/* `reference` is "OFFSET", or in a thin archive "OFFSET:NESTED". GNU ends a name with "/\n", and
 * Windows with a NUL. */
static void find_long_name(const reader *r, pgo_str reference, pgo_member *member)
{
    pgo_str offset_text, nested_text;
    if (pgo_str_split(reference, ':', &offset_text, &nested_text))
        member->nested_at = decimal(r, nested_text, "has a bad offset in another archive");
    uint64_t offset = decimal(r, offset_text, "has a bad offset of its name");
    if (offset >= r->long_names.size) {
        fail_header(r, "points past the table of long names");
        return;
    }
    pgo_str rest = pgo_str_after(r->long_names, offset);
    size_t size = 0, limit = pgo_min(rest.size, PGO_MAX_MEMBER_NAME + 1);
    while (size < limit && rest.data[size] != '\n' && rest.data[size] != 0)
        size++;
    if (size > PGO_MAX_MEMBER_NAME)
        fail_header(r, "points to a name that is longer than any path");
    member->name = without_final_slash((pgo_str){rest.data, size});
}

static void split_off_bsd_name(const reader *r, pgo_str size_text, pgo_member *member)
{
    uint64_t size = decimal(r, size_text, "has a bad size of its name");
    if (size > member->bytes.size) {
        fail_header(r, "has a name that is longer than the member");
        return;
    }
    member->name = pgo_padded_name((const uint8_t *)member->bytes.data, size);
    member->bytes = pgo_str_after(member->bytes, size);
}

/* "/", "//", "/SYM64/" and the like, as against "/123". */
static bool is_gnu_table(pgo_str name)
{
    if (!pgo_str_starts(name, "/"))
        return false;
    return name.size == 1 || name.data[1] < '0' || name.data[1] > '9';
}

static pgo_str take_bytes(reader *r, uint64_t size)
{
    const uint8_t *bytes = pgo_take(&r->c, size, 1, "member");
    if (!bytes)
        return (pgo_str){"", 0};
    if (size % 2 && pgo_cursor_more(&r->c))
        pgo_take(&r->c, 1, 1, "padding");
    return (pgo_str){(const char *)bytes, size};
}

/* False for one of the archive's own tables, and on failure. */
static bool read_member(reader *r, pgo_member *member)
{
    *member = (pgo_member){.name = {"", 0}, .bytes = {"", 0}};
    r->header_at = r->c.at;
    const char *header = (const char *)pgo_take(&r->c, HEADER_SIZE, 1, "header of a member");
    if (!header)
        return false;
    if (memcmp(header + HEADER_SIZE - 2, "`\n", 2) != 0)
        fail_header(r, "lacks the mark at its end");
    uint64_t size = decimal(r, (pgo_str){header + SIZE_AT, SIZE_DIGITS}, "has a bad size");
    pgo_str name = pgo_str_trim((pgo_str){header, NAME_SIZE});
    if (is_gnu_table(name)) {
        pgo_str table = take_bytes(r, size);
        if (pgo_str_is(name, "//"))
            r->long_names = table;
        return false;
    }

    member->is_external = r->is_thin;
    if (!r->is_thin)
        member->bytes = take_bytes(r, size);
    if (pgo_str_starts(name, "/"))
        find_long_name(r, without_final_slash(pgo_str_after(name, 1)), member);
    else if (pgo_str_starts(name, "#1/") && name.size > 3)
        split_off_bsd_name(r, pgo_str_after(name, 3), member);
    else
        member->name = without_final_slash(name);
    return pgo_ok(r->c.err) && !pgo_str_starts(member->name, "__.SYMDEF");
}

bool pgo_archive_list(pgo_str file, pgo_members *members, pgo_failure *err)
{
    reader r = reader_of(file, err);
    pgo_member member;
    while (pgo_cursor_more(&r.c))
        if (read_member(&r, &member))
            (void)PGO_PUSH(members, err, member);
    return pgo_ok(err);
}

pgo_member pgo_archive_member_at(pgo_str file, uint64_t offset, pgo_failure *err)
{
    if (!pgo_str_starts(file, "!<arch>\n"))
        pgo_failure_set(err, PGO_MALFORMED,
                        "a thin archive refers to a member of it, but it is no ordinary archive");
    reader r = reader_of(file, err);
    pgo_member member;
    for (unsigned i = 0; i < MAX_TABLES && r.c.at < offset; i++)
        if (read_member(&r, &member))
            break;
    pgo_seek(&r.c, offset, "header of a member");
    if (!read_member(&r, &member))
        fail_header(&r, "is that of a table");
    return member;
}
