#include "perf/script/events.h"

#include "perf/script/scan.h"

#include <sys/sysmacros.h>

pgo_str pgo_find_record_line(pgo_str text)
{
    /* Of the mark's letters, this is the rarest in samples. */
    const size_t f_at = 3, mark_size = sizeof PGO_RECORD_MARK - 1;
    const char *end = text.data + text.size;
    for (const char *at = text.data; (at = memchr(at, 'F', (size_t)(end - at))); at++) {
        if ((size_t)(at - text.data) < f_at ||
            !pgo_str_starts((pgo_str){at - f_at, (size_t)(end - at) + f_at}, PGO_RECORD_MARK))
            continue;
        pgo_str line = {at - f_at + mark_size, (size_t)(end - at) + f_at - mark_size}, rest;
        pgo_str_split(line, '\n', &line, &rest);
        return line;
    }
    return (pgo_str){0};
}

/* Each of these takes something from the front of `text`, if it is there. */
static bool take(pgo_str *text, const char *literal)
{
    if (!pgo_str_starts(*text, literal))
        return false;
    *text = pgo_str_after(*text, strlen(literal));
    return true;
}

static bool take_through(pgo_str *text, const char *literal)
{
    const char *at = memmem(text->data, text->size, literal, strlen(literal));
    if (at)
        *text = pgo_str_after(*text, (size_t)(at - text->data) + strlen(literal));
    return at != NULL;
}

static bool take_number(pgo_str *text, unsigned base, uint64_t *value)
{
    if (base == 16)
        take(text, "0x");
    pgo_str digits = {text->data, 0};
    while (digits.size < text->size && pgo_hex_digits[(uint8_t)text->data[digits.size]])
        digits.size++;
    *text = pgo_str_after(*text, digits.size);
    return pgo_str_to_u64(digits, base, value);
}

static bool take_pid(pgo_str *text, int32_t *pid)
{
    bool is_negative = take(text, "-");
    uint64_t value;
    if (!take_number(text, 10, &value) || value > UINT32_MAX)
        return false;
    *pid = (int32_t)(uint32_t)(is_negative ? -value : value);
    return true;
}

/* " <build id>" or " major:minor inode generation". Whatever else stands there is let pass. */
static void parse_identity(pgo_str text, pgo_mmap *map)
{
    uint64_t major_number, minor_number, inode, byte;
    if (take(&text, " <")) {
        char id[64];
        size_t size = 0;
        for (; size < sizeof id && text.size >= 2 &&
               pgo_str_to_u64((pgo_str){text.data, 2}, 16, &byte);
             text = pgo_str_after(text, 2))
            id[size++] = (char)byte;
        map->fingerprint = pgo_fingerprint_of_id((pgo_str){id, size});
    } else if (take(&text, " ") && take_number(&text, 16, &major_number) && take(&text, ":") &&
               take_number(&text, 16, &minor_number) && take(&text, " ") &&
               take_number(&text, 10, &inode)) {
        map->device = makedev((unsigned)major_number, (unsigned)minor_number);
        map->inode = inode;
    }
}

/* "PID/TID: [0xSTART(0xSIZE) @ OFFSET IDENTITY]: r-xp PATH" */
static bool parse_mmap(pgo_str text, pgo_event *event)
{
    pgo_mmap *map = &event->map;
    if (!take_pid(&text, &event->pid) || !take_through(&text, ": [") ||
        !take_number(&text, 16, &map->start) || !take(&text, "(") ||
        !take_number(&text, 16, &map->size) || !take(&text, ") @ ") ||
        !take_number(&text, 16, &map->offset))
        return false;
    parse_identity(text, map);
    pgo_str protection;
    if (!take_through(&text, "]: ") || !pgo_str_split(text, ' ', &protection, &map->path))
        return false;
    event->is_code = pgo_str_contains(protection, pgo_str_of("x"));
    return true;
}

pgo_event_line pgo_parse_event(pgo_str text, pgo_event *event)
{
    text = pgo_str_trim(text);
    pgo_str name;
    bool is_event = false;
    if (take(&text, "MMAP ") || take(&text, "MMAP2 ")) {
        event->kind = PGO_EVENT_MMAP;
        return parse_mmap(text, event) ? PGO_LINE_EVENT : PGO_LINE_BAD_MMAP;
    }
    if (take(&text, "FORK(")) { /* "PID:TID):(PARENT:TID)" */
        event->kind = PGO_EVENT_FORK;
        is_event = take_pid(&text, &event->pid) && take_through(&text, "):(") &&
                   take_pid(&text, &event->parent);
    } else if (take(&text, "COMM exec: ")) { /* "NAME:PID/TID" */
        event->kind = PGO_EVENT_EXEC;
        is_event = pgo_str_split_last(text, ':', &name, &text) && take_pid(&text, &event->pid);
    }
    return is_event ? PGO_LINE_EVENT : PGO_LINE_IRRELEVANT;
}

/* "SAMPLE(IP, 0x4002): PID/TID: 0xIP period: N addr: 0xADDRESS" */
bool pgo_parse_access(pgo_str text, pgo_raw_sample *sample, uint64_t *address)
{
    return take(&text, "SAMPLE(") && take_through(&text, "): ") && take_pid(&text, &sample->pid) &&
           take_through(&text, ": ") && take_number(&text, 16, &sample->ip) &&
           take_through(&text, " addr: ") && take_number(&text, 16, address);
}
