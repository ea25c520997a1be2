#include "page/embed.h"

#include "base/json.h"

/* With no "<" in the data, nothing in it can end the script element or start a comment. */
void pgo_embed_text(pgo_buffer *out, const char *before, pgo_str text)
{
    pgo_buffer quoted = {.err = out->err};
    pgo_json_str(&(pgo_json){.out = &quoted}, NULL, text);
    pgo_put(out, before);
    for (pgo_str rest = pgo_buffer_text(&quoted), plain; rest.size;) {
        bool has_bracket = pgo_str_split(rest, '<', &plain, &rest);
        pgo_put_str(out, plain);
        pgo_put(out, has_bracket ? "\\u003c" : "");
    }
    pgo_buffer_free(&quoted);
}

void pgo_embed_count(pgo_buffer *out, const char *before, uint64_t count)
{
    pgo_put(out, before);
    if (count >> 53)
        pgo_putf(out, "\"%" PRIu64 "\"", count);
    else
        pgo_put_decimal(out, count);
}

void pgo_embed_flag(pgo_buffer *out, const char *before, bool flag)
{
    pgo_put(out, before);
    pgo_put(out, flag ? "true" : "false");
}
