#include "binary/demangle.h"

#include "binary/demangle_cxx.h"

#include <libiberty/demangle.h>
#include <setjmp.h>

typedef struct sink {
    pgo_buffer *out;
    jmp_buf escape; /* the only way to stop libiberty, whose state is on the stack */
} sink;

static void put_piece(const char *text, size_t size, void *context)
{
    sink *to = context;
    pgo_put_bytes(to->out, text, size);
    if (to->out->size > PGO_LONGEST_DEMANGLED_NAME || !pgo_ok(to->out->err))
        longjmp(to->escape, 1);
}

static bool is_mangled(pgo_str name)
{
    return pgo_str_starts(name, "_Z") || pgo_str_starts(name, "_R");
}

static bool demangle_rust(pgo_buffer *out, const char *name)
{
    sink to = {out};
    if (setjmp(to.escape))
        return false;
    return rust_demangle_callback(name, DMGL_PARAMS | DMGL_ANSI, put_piece, &to);
}

/* Rust goes first, because its older names, which end in a hash of 17 bytes, are valid C++ too. */
static bool demangle(pgo_buffer *out, pgo_str name)
{
    if (name.data[1] == 'R')
        return demangle_rust(out, name.data);
    if (strstr(name.data, "17h") && demangle_rust(out, name.data))
        return true;
    out->size = 0;
    return pgo_put_demangled_cxx(out, name);
}

void pgo_put_demangled(pgo_buffer *out, pgo_str name)
{
    size_t prefix = name.size;
    while (prefix && name.data[prefix - 1] != ';' && name.data[prefix - 1] != ':')
        prefix--;
    pgo_str symbol = pgo_str_after(name, prefix);
    pgo_buffer terminated = {.err = out->err}, plain = {.err = out->err};
    if (is_mangled(symbol) && !memchr(symbol.data, '\0', symbol.size)) {
        pgo_put_str(&terminated, symbol);
        pgo_str text = pgo_buffer_text(&terminated);
        if (pgo_ok(out->err) && demangle(&plain, text))
            symbol = pgo_buffer_text(&plain);
    }
    pgo_put_bytes(out, name.data, prefix);
    pgo_put_str(out, symbol);
    pgo_buffer_free(&terminated);
    pgo_buffer_free(&plain);
}
