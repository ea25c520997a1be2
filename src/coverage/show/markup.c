#include "coverage/show/markup.h"

static const char *const entities[UINT8_MAX + 1] = {
    ['&'] = "&amp;", ['<'] = "&lt;", ['>'] = "&gt;", ['"'] = "&quot;", ['\''] = "&apos;"};

typedef int8_t bytes16 __attribute__((vector_size(16)));

/* The first byte that is an entity or may move the column, or else the size. */
static size_t plain_size(pgo_str text)
{
    size_t at = 0;
    for (; at + sizeof(bytes16) <= text.size; at += sizeof(bytes16)) {
        bytes16 b;
        memcpy(&b, text.data + at, sizeof b);
        bytes16 found = ((b | 1) == '\'') | ((b | 2) == '>') | (b == '"') | ((b & ~15) == 0);
        uint64_t halves[2];
        memcpy(halves, &found, sizeof halves);
        if (halves[0] | halves[1])
            break;
    }
    while (at < text.size && (uint8_t)text.data[at] > 15 && !entities[(uint8_t)text.data[at]])
        at++;
    return at;
}

size_t pgo_cov_put_escaped(pgo_buffer *out, pgo_str text, unsigned tab_size)
{
    size_t written = 0;
    for (size_t column = 0;; text = pgo_str_after(text, 1)) {
        size_t plain = plain_size(text);
        pgo_put_bytes(out, text.data, plain);
        written += plain;
        column += plain;
        text = pgo_str_after(text, plain);
        if (text.size == 0)
            return written;
        uint8_t c = (uint8_t)text.data[0];
        if (c == '\t') {
            size_t spaces = tab_size - column % tab_size;
            pgo_put_repeated(out, ' ', spaces);
            written += spaces;
            column = 0;
            continue;
        }
        pgo_str spelling = entities[c] ? pgo_str_of(entities[c]) : (pgo_str){text.data, 1};
        pgo_put_str(out, spelling);
        written += spelling.size;
        column = c == '\n' || c == '\r' ? 0 : column + 1;
    }
}

static void put_way_up(pgo_buffer *out, size_t folders)
{
    for (size_t i = 0; i < folders; i++)
        pgo_put(out, "../");
}

void pgo_cov_put_head(pgo_buffer *out, size_t folders_down)
{
    pgo_put(out, "<!doctype html><html><head>"
                 "<meta name='viewport' content='width=device-width,initial-scale=1'>"
                 "<meta charset='UTF-8'>");
    if (folders_down == SIZE_MAX) {
        pgo_putf(out, "<style>%s</style><script>%s</script>", pgo_cov_style_sheet, pgo_cov_script);
    } else {
        pgo_put(out, "<link rel='stylesheet' type='text/css' href='");
        put_way_up(out, folders_down);
        pgo_put(out, "style.css'><script src='");
        put_way_up(out, folders_down);
        pgo_put(out, "control.js'></script>");
    }
    pgo_put(out, "</head><body>");
}

static void put_heading(pgo_buffer *out, const char *tag, const char *text, unsigned tab_size)
{
    if (!text)
        return;
    pgo_putf(out, "<%s>", tag);
    pgo_cov_put_escaped(out, pgo_str_of(text), tab_size);
    pgo_putf(out, "</%s>", tag);
}

void pgo_cov_put_headings(pgo_buffer *out, const pgo_cov_show_options *options, pgo_str subject)
{
    put_heading(out, "h1", options->title, options->tab_size);
    pgo_put(out, "<h2>Coverage Report");
    pgo_put_str(out, subject);
    pgo_put(out, "</h2>");
    put_heading(out, "h4", options->created_line, options->tab_size);
}
