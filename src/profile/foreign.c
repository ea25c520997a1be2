#include "profile/foreign.h"

#include "base/lines.h"

enum { HEAD_SIZE = 4096, SECTOR_SIZE = 512 };

#define FOREIGN(name, kind, what, remedy) static const pgo_foreign name = {kind, what, remedy}
#define OTHER(name, what, remedy) FOREIGN(name, PGO_FOREIGN_OTHER, what, remedy)

FOREIGN(perf_data, PGO_FOREIGN_RECORDING, "a recording",
        "make a profile of it with 'pgokit gen --binary EXE RECORDING -o PROFILE'");
FOREIGN(perf_script, PGO_FOREIGN_RECORDING, "a recording as perf script prints it",
        "make a profile of it with 'pgokit gen --binary EXE RECORDING -o PROFILE'");
FOREIGN(unsymbolized, PGO_FOREIGN_RECORDING, "the address counts of a recording",
        "make a profile of them with 'pgokit gen --binary EXE --unsymbolized-profile FILE'");
FOREIGN(zeros, PGO_FOREIGN_ZEROS, "zeros where its header should be",
        "a power failure or a full disk leaves such a file, so make it again or remove it");
OTHER(executable, "an executable, library or object file",
      "give a profile of its runs; a command that needs the program has an option for it");
OTHER(bitcode, "LLVM bitcode", "give a profile of the program's runs");
OTHER(gzip, "gzip data",
      "decompress it, unless it is a pprof profile, which is not read; give that to "
      "'go build -pgo' or 'go tool pprof'");
OTHER(archive, "compressed data or an archive", "unpack it first");
OTHER(gcov_counts, "GCC's counts (.gcda)", "gcov and gcov-tool read those");
OTHER(gcov_notes, "GCC's coverage notes (.gcno)", "gcov reads those");
OTHER(gprof, "a profile for gprof", "gprof reads it");
OTHER(bolt, "a profile for BOLT",
      "give it to 'llvm-bolt -data', and sum several with merge-fdata; for anything else, convert "
      "the recording with 'pgokit gen' and without --format=bolt");
OTHER(lfs_pointer, "a Git LFS pointer", "fetch the file itself with 'git lfs pull'");
OTHER(lcov, "a coverage report for lcov", "give the profile that it was made from");
OTHER(json, "JSON", "give the profile that it was made from");

/* A literal may hold a NUL. */
#define BYTES(literal) (literal), sizeof(literal) - 1

static const struct {
    pgo_str magic;
    const pgo_foreign *foreign;
    size_t offset;
} magics[] = {
    {{BYTES("PERFILE2")}, &perf_data},
    {{BYTES("2ELIFREP")}, &perf_data},
    {{BYTES("\177ELF")}, &executable},
    {{BYTES("\xcf\xfa\xed\xfe")}, &executable}, /* Mach-O */
    {{BYTES("\xca\xfe\xba\xbe")}, &executable}, /* several of them */
    {{BYTES("MZ\x90\0")}, &executable},         /* PE, as link.exe and GNU ld start it */
    {{BYTES("MZx\0")}, &executable},            /* as lld does */
    {{BYTES("\0asm")}, &executable},
    {{BYTES("!<arch>\n")}, &executable},
    {{BYTES("BC\xc0\xde")}, &bitcode},
    {{BYTES("\x1f\x8b")}, &gzip},
    {{BYTES("\x28\xb5\x2f\xfd")}, &archive}, /* zstd */
    {{BYTES("\3757zXZ\0")}, &archive},
    {{BYTES("1AY&SY")}, &archive, 4}, /* bzip2 */
    {{BYTES("PK\3\4")}, &archive},
    {{BYTES("ustar")}, &archive, 257},
    {{BYTES("adcg")}, &gcov_counts},
    {{BYTES("oncg")}, &gcov_notes},
    {{BYTES("gmon\1\0")}, &gprof},
    {{BYTES("version https://git-lfs")}, &lfs_pointer},
    {{BYTES("no_lbr")}, &bolt},
    {{BYTES("boltedcollection")}, &bolt},
    {{BYTES("TN:")}, &lcov},
    {{BYTES("SF:")}, &lcov},
    {{BYTES("{")}, &json},
};

/* How many bytes from `at` on are among `set`. */
static size_t span(pgo_str text, size_t at, const char *set)
{
    size_t end = at;
    while (end < text.size && text.data[end] && strchr(set, text.data[end]))
        end++;
    return end - at;
}

#define DIGITS "0123456789"
#define HEX_DIGITS DIGITS "abcdef"

/* The time of a sample, as in "12.345678:". */
static bool has_timestamp(pgo_str line)
{
    for (size_t at = 1; at < line.size; at++) {
        if (line.data[at] != '.')
            continue;
        size_t digits = span(line, at + 1, DIGITS);
        if (digits != 6 && digits != 9) /* microseconds or nanoseconds */
            continue;
        if (pgo_str_starts(pgo_str_after(line, at + 1 + digits), ": "))
            return true;
    }
    return false;
}

/* An address, which perf aligns to the right. A count, a process or both may come before it. */
static bool starts_with_address(pgo_str head)
{
    for (size_t field = 0, at = 0; field < 3; field++) {
        at += span(head, at, " \t\r\n");
        size_t end = at + span(head, at, HEX_DIGITS "/");
        if (end == at || end == head.size || !pgo_is_blank(head.data[end]))
            return false;
        bool is_aligned = at > 0 && (head.data[at - 1] == ' ' || head.data[at - 1] == '\t');
        if (is_aligned && end - at >= 4 && span(head, at, "abcdef") < end - at)
            return true;
        if (span(head, at, DIGITS "/") < end - at)
            return false;
        at = end;
    }
    return false;
}

static bool is_perf_script(pgo_str head)
{
    static const char *const signs[] = {"PERF_RECORD_MMAP ", "PERF_RECORD_MMAP2 ",
                                        "/P/-/-/",           "/M/-/-/",
                                        "/-/-/-/",           "# captured on"};
    for (size_t i = 0; i < PGO_COUNT(signs); i++)
        if (pgo_str_contains(head, pgo_str_of(signs[i])))
            return true;
    if (starts_with_address(head))
        return true;
    pgo_str first, rest = head;
    do
        pgo_str_split(rest, '\n', &first, &rest);
    while (rest.size && pgo_str_trim(first).size == 0);
    /* A log has timestamps too, but starts with them. */
    return has_timestamp(first) && !span(first, span(first, 0, " ["), DIGITS);
}

/* The number of ranges, and then "START-END:COUNT". */
static bool is_unsymbolized(pgo_str head)
{
    size_t at = span(head, 0, DIGITS);
    if (at == 0)
        return false;
    at += span(head, at, " \r\n");
    for (const char *sign = "-:"; *sign; sign++) {
        size_t digits = span(head, at, HEX_DIGITS);
        at += digits;
        if (digits < 3)
            return false;
        if (at == head.size || head.data[at] != *sign)
            return false;
        at++;
    }
    return true;
}

/* Twice "KIND NAME OFFSET", and then two counts. A backslash guards a space in a name. */
static bool is_bolt_edge(pgo_str head)
{
    static const char *const fields[] = {"012", NULL,       HEX_DIGITS, "012",
                                         NULL,  HEX_DIGITS, DIGITS,     DIGITS};
    size_t at = span(head, 0, " \r\n");
    for (size_t i = 0; i < PGO_COUNT(fields); i++) {
        size_t end = at;
        if (fields[i])
            end += span(head, at, fields[i]);
        while (!fields[i] && end < head.size && !pgo_is_blank(head.data[end]))
            end += head.data[end] == '\\' ? 2 : 1;
        bool is_last = i + 1 == PGO_COUNT(fields);
        if (end == at || (!is_last && !span(head, end, " ")))
            return false;
        at = end + span(head, end, " ");
    }
    return at == head.size || span(head, at, "\r\n");
}

/* Storage is lost by whole sectors. */
static bool starts_with_zeros(pgo_str head)
{
    for (size_t i = 0; i < head.size && i < SECTOR_SIZE; i++)
        if (head.data[i])
            return false;
    return head.size > 0;
}

/* Magic numbers are certain, so they are tried first. The text of recordings has none, and is known
 * by its looks. */
pgo_foreign pgo_identify_foreign(pgo_source *source)
{
    pgo_failure unread;
    pgo_failure_clear(&unread);
    pgo_str head = pgo_skip_bom(pgo_source_head(source, HEAD_SIZE, &unread));
    for (size_t i = 0; i < PGO_COUNT(magics); i++) {
        pgo_str magic = magics[i].magic;
        if (head.size >= magics[i].offset + magic.size &&
            memcmp(head.data + magics[i].offset, magic.data, magic.size) == 0)
            return *magics[i].foreign;
    }
    if (starts_with_zeros(head))
        return zeros;
    if (is_bolt_edge(head))
        return bolt;
    if (head.size && is_perf_script(head))
        return perf_script;
    if (is_unsymbolized(head))
        return unsymbolized;
    return (pgo_foreign){PGO_FOREIGN_UNKNOWN};
}

void pgo_explain_foreign(pgo_source *source, pgo_failure *err)
{
    pgo_foreign foreign = pgo_identify_foreign(source);
    if (foreign.what)
        pgo_failure_advise(err, "the file holds %s: %s", foreign.what, foreign.remedy);
}
