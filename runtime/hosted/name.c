#include <fcntl.h>
#include <stdlib.h>
#include <sys/utsname.h>

#include "../core/raw.h"
#include "name.h"
#include "os.h"

uint64_t pgo_rt_signature(const pgo_rt_module *m)
{
    uint64_t hash = pgo_rt_mix(PGO_RT_MAGIC, m->version);
    for (size_t i = 0; i < m->binary_id.size; i++)
        hash = pgo_rt_mix(hash, m->binary_id.at[i]);
    for (unsigned i = 0; i < PGO_RT_PARTS; i++)
        hash = pgo_rt_mix(hash, m->parts[i].size);
    for (size_t i = 0; i < m->records; i++) {
        const uint8_t *record = pgo_rt_record(m, i);
        const uint8_t *sizes =
            record + m->format->function_at + offsetof(pgo_rt_function, counters);
        /* Two builds can differ in nothing but where the linker put the counters. */
        uintptr_t place = *(const uintptr_t *)(record + PGO_RT_COUNTERS_AT) - m->counters_delta;
        /* Mixed apart from the rest, so that the processor can work on several records at once. */
        uint64_t own = pgo_rt_mix(((const pgo_rt_u64 *)record)[0], place);
        own = pgo_rt_mix(own, ((const pgo_rt_u64 *)record)[1]);
        hash = pgo_rt_mix(hash, own ^ *(const pgo_rt_u64 *)sizes);
    }
    const pgo_rt_span *vtables = &m->parts[PGO_RT_VTABLES];
    for (size_t at = 0; at < vtables->size; at += sizeof(pgo_rt_vtable))
        hash = pgo_rt_mix(hash, *(const pgo_rt_u64 *)(vtables->at + at));
    return hash;
}

/* Reads the field after a %: returns its letter, and for 'm' sets `*pool_size`. */
static char read_field(const char **cursor, unsigned *pool_size)
{
    const char *end = *cursor;
    unsigned number = 0;
    while (*end >= '0' && *end <= '9')
        number = 10 * number + (unsigned)(*end++ - '0');
    if (*end == 'm')
        *pool_size = number ? number : 1;
    else
        end = *cursor;
    *cursor = end + (*end != 0);
    return *end;
}

/* Returns a warning if the text cannot be used. */
static const char *parse(pgo_rt_pattern *pattern, const char *next)
{
    while (*next) {
        if (*next++ != '%')
            continue;
        bool had_pool = pattern->pool_size;
        char field = read_field(&next, &pattern->pool_size);
        if ((field == 'm' && had_pool) || (field == 'c' && pattern->continuous))
            return "Warning: %m or %c is repeated in @@name.";
        if (field == 'b' && !pgo_rt_self()->binary_id.size)
            return "Warning: Unable to get binary ID for filename pattern @@name.";
        if (field == 't' && !(pattern->tmpdir = getenv("TMPDIR")))
            return "Warning: Unable to get the TMPDIR environment variable, referenced in @@path.";
        pattern->continuous |= field == 'c';
        pattern->per_process |= field == 'p';
    }
    return NULL;
}

/* A longer text is cut, and still too long when it is expanded. */
PGO_RT_LARGE char pgo_rt_long_pattern[2 * PATH_MAX];

static const char *copy_of(const char *text)
{
    static char short_pattern[256];
    pgo_rt_text out = pgo_rt_open_text(short_pattern, sizeof short_pattern);
    pgo_rt_add_string(&out, text);
    if (!out.overflowed)
        return short_pattern;
    out = pgo_rt_open_text(pgo_rt_long_pattern, sizeof pgo_rt_long_pattern);
    pgo_rt_add_string(&out, text);
    return pgo_rt_long_pattern;
}

void pgo_rt_set_pattern(pgo_rt_pattern *pattern, const char *text)
{
    *pattern = (pgo_rt_pattern){0};
    const char *warning = text ? parse(pattern, text) : NULL;
    if (warning)
        pgo_rt_say(warning, text, ". Using the default ");
    if (!text || warning) {
        *pattern = (pgo_rt_pattern){.text = "default.profraw"};
        return;
    }
    pattern->text = copy_of(text);
}

/* Not inlined, so that its large frame is on the stack only for %h. */
__attribute__((noinline)) static void add_host(pgo_rt_text *out)
{
    struct utsname system;
    if (!PGO_RT_CALL(uname, &system))
        pgo_rt_add_string(out, system.nodename);
}

const char *pgo_rt_directory_left(const pgo_rt_pattern *pattern, char scratch[PATH_MAX])
{
    const char *directory = pattern->directory;
    if (!directory)
        return NULL;
    if (pgo_rt_working_directory(scratch) && pgo_rt_is_same(scratch, directory))
        return NULL;
    struct stat status;
    return pgo_rt_stat(AT_FDCWD, directory, &status, 0) ? NULL : directory;
}

int pgo_rt_expand(const pgo_rt_pattern *pattern, const char *directory, pgo_rt_style style,
                  uint64_t outside_pool, char path[PATH_MAX])
{
    pgo_rt_text out = pgo_rt_open_text(path, PATH_MAX);
    if (directory)
        pgo_rt_add_string(&out, directory);
    for (const char *next = pattern->text; *next;) {
        if (*next++ != '%') {
            pgo_rt_add_char(&out, next[-1]);
            continue;
        }
        unsigned pool_size = 1;
        char field = read_field(&next, &pool_size);
        if (field == 'p') {
            pgo_rt_add_decimal(&out, pgo_rt_pid());
        } else if (field == 'h') {
            add_host(&out);
        } else if (field == 't') {
            pgo_rt_add_string(&out, pattern->tmpdir);
            pgo_rt_add_char(&out, '/');
        } else if (field == 'b') {
            const pgo_rt_span *id = &pgo_rt_self()->binary_id;
            for (size_t i = 0; i < id->size; i++)
                pgo_rt_add_hex(&out, id->at[i], 2);
        } else if (field == 'm') {
            if (style == PGO_RT_UP_TO_POOL)
                break;
            pgo_rt_add_decimal(&out, pgo_rt_signature(pgo_rt_self()) + style);
            pgo_rt_add_char(&out, '_');
            if (outside_pool)
                pgo_rt_add_decimal(&out, pool_size + outside_pool);
            else
                pgo_rt_add_decimal(&out, pool_size > 1 ? pgo_rt_pid() % pool_size : 0);
        }
    }
    return out.overflowed ? -ENAMETOOLONG : 0;
}
