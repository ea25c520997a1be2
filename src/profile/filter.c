#include "profile/filter.h"

#include "base/alloc.h"
#include "base/hash.h"

#include <errno.h>
#include <regex.h>

typedef struct pattern {
    char *text; /* NULL: no pattern */
    bool is_compiled;
    regex_t regex;
} pattern;

struct pgo_filter {
    pattern keep, drop;
};

static bool is_given(const char *text)
{
    return text && *text;
}

static bool compile(pattern *p, const char *text, pgo_failure *err)
{
    if (!is_given(text))
        return true;
    p->text = pgo_format(err, "%s", text);
    if (!p->text)
        return false;
    if (text[0] == '?') /* an MSVC name, to be taken literally */
        return true;
    int code = regcomp(&p->regex, text, REG_EXTENDED | REG_NOSUB);
    p->is_compiled = code == 0;
    if (p->is_compiled)
        return true;
    if (code == REG_ESPACE)
        return pgo_fail(err, PGO_NO_MEMORY, "out of memory");
    char cause[128];
    regerror(code, &p->regex, cause, sizeof cause);
    return pgo_fail(err, PGO_INVALID, "'%s' is not an extended regular expression: %s", text,
                    cause);
}

pgo_filter *pgo_filter_new(const char *keep, const char *drop, pgo_failure *err)
{
    if (!is_given(keep) && !is_given(drop))
        return NULL;
    pgo_filter *filter = PGO_NEW(pgo_filter, 1, err);
    if (!filter)
        return NULL;
    if (compile(&filter->keep, keep, err) && compile(&filter->drop, drop, err))
        return filter;
    pgo_filter_free(filter);
    return NULL;
}

static void release(pattern *p)
{
    if (p->is_compiled)
        regfree(&p->regex);
    free(p->text);
}

void pgo_filter_free(pgo_filter *filter)
{
    if (!filter)
        return;
    release(&filter->keep);
    release(&filter->drop);
    free(filter);
}

static bool matches(const pattern *p, pgo_str name, bool is_md5, pgo_failure *err)
{
    uint64_t md5;
    if (is_md5 && pgo_str_to_u64(name, 10, &md5) && md5 == pgo_md5(pgo_str_of(p->text)))
        return true;
    if (!p->is_compiled)
        return pgo_str_contains(name, pgo_str_of(p->text));
    /* glibc reports a failed allocation as no match. */
    errno = 0;
    regmatch_t whole = {0, (regoff_t)name.size};
    if (regexec(&p->regex, name.data, 0, &whole, REG_STARTEND) == 0)
        return true;
    if (errno == ENOMEM)
        pgo_failure_set(err, PGO_NO_MEMORY, "out of memory");
    return false;
}

bool pgo_filter_keeps(const pgo_filter *filter, pgo_str name, bool is_md5, pgo_failure *err)
{
    if (filter->drop.text && matches(&filter->drop, name, is_md5, err))
        return false;
    return !filter->keep.text || matches(&filter->keep, name, is_md5, err);
}

void pgo_filter_report(const pgo_observer *observer, size_t dropped, size_t total)
{
    pgo_note(observer, "%zu of %zu functions in the original profile are filtered.", dropped,
             total);
}
