/* Functions as JSON. For samples the form is LLVM's, and instrumented profiles follow it. */
#include "analysis/show/listing.h"
#include "base/json.h"
#include "binary/demangle.h"

#include <stdio.h>

typedef struct printer {
    const pgo_listing *listing;
    pgo_json json;
    pgo_view_body body;
    pgo_buffer text;
} printer;

static void put_name(printer *p, const char *key, pgo_str name)
{
    if (p->listing->demangle) {
        p->text.size = 0;
        pgo_put_demangled(&p->text, name);
        name = pgo_buffer_text(&p->text);
    }
    pgo_json_str(&p->json, key, name);
}

static void open_located(printer *p, const char *key, pgo_location at)
{
    pgo_json_open(&p->json, NULL, '{');
    pgo_json_u64(&p->json, key, pgo_location_line(at));
    if (pgo_location_discriminator(at))
        pgo_json_u64(&p->json, "discriminator", pgo_location_discriminator(at));
}

/* Those from `*next` on that are at `at`, if there are any. */
static void put_calls(printer *p, pgo_location at, size_t *next, size_t end)
{
    const pgo_view_call *calls = p->body.calls.items;
    if (*next == end || calls[*next].at != at)
        return;
    pgo_json_open(&p->json, "calls", '[');
    for (; *next < end && calls[*next].at == at; ++*next) {
        pgo_json_open(&p->json, NULL, '{');
        put_name(p, "function", calls[*next].name);
        pgo_json_u64(&p->json, "samples", calls[*next].count);
        pgo_json_close(&p->json, '}');
    }
    pgo_json_close(&p->json, ']');
}

static void put_counts(printer *p, const pgo_view_frame *frame)
{
    bool is_sampled = p->listing->view->sample;
    size_t call = frame->first_call, end = call + frame->calls;
    pgo_json_open(&p->json, "body", '[');
    for (size_t i = frame->first_count; i < frame->first_count + frame->counts; i++) {
        pgo_view_count count = p->body.counts.items[i];
        open_located(p, is_sampled ? "line" : "counter", count.at);
        pgo_json_u64(&p->json, "samples", count.count);
        if (is_sampled)
            put_calls(p, count.at, &call, end);
        pgo_json_close(&p->json, '}');
    }
    pgo_json_close(&p->json, ']');
    if (call == end)
        return;
    /* Instrumented call sites are numbered apart from the counters. */
    pgo_json_open(&p->json, "sites", '[');
    while (call < end) {
        open_located(p, "site", p->body.calls.items[call].at);
        put_calls(p, p->body.calls.items[call].at, &call, end);
        pgo_json_close(&p->json, '}');
    }
    pgo_json_close(&p->json, ']');
}

static void put_frame(printer *p, size_t place)
{
    const pgo_view_frame *frames = p->body.frames.items;
    if (frames[place].counts)
        put_counts(p, &frames[place]);
    if (frames[place].end == place + 1)
        return;
    pgo_json_open(&p->json, "callsites", '[');
    for (size_t callee = place + 1; callee < frames[place].end; callee = frames[callee].end) {
        open_located(p, "line", frames[callee].site);
        pgo_json_open(&p->json, "samples", '[');
        pgo_json_open(&p->json, NULL, '{');
        put_name(p, "name", frames[callee].name);
        pgo_json_u64(&p->json, "total", frames[callee].total);
        put_frame(p, callee);
        pgo_json_close(&p->json, '}');
        pgo_json_close(&p->json, ']');
        pgo_json_close(&p->json, '}');
    }
    pgo_json_close(&p->json, ']');
}

static void put_function(printer *p, const pgo_view_function *f, bool with_context)
{
    const pgo_view *view = p->listing->view;
    pgo_json_open(&p->json, NULL, '{');
    put_name(p, "name", f->name);
    if (with_context) {
        p->text.size = 0;
        pgo_put_view_name(&p->text, view, f, p->listing->demangle);
        pgo_json_str(&p->json, "context", pgo_buffer_text(&p->text));
    }
    if (view->instr) {
        char hash[24]; /* as text, because most readers of JSON round past 53 bits */
        snprintf(hash, sizeof hash, "0x%016" PRIx64, f->hash);
        pgo_json_string(&p->json, "hash", hash);
    }
    pgo_json_u64(&p->json, "total", f->total);
    if (view->has_entries)
        pgo_json_u64(&p->json, "head", view->sample ? f->context->node.head : f->entry);
    put_frame(p, 0);
    pgo_json_close(&p->json, '}');
}

void pgo_put_functions_json(pgo_buffer *out, const pgo_listing *listing, bool with_contexts)
{
    const pgo_view *view = listing->view;
    printer p = {listing, {.out = out}, .text = {.err = out->err}};
    pgo_json_open(&p.json, NULL, '[');
    for (size_t i = 0; i < listing->functions.count; i++) {
        if (!pgo_view_load(view, listing->functions.items[i], &p.body, out->err))
            break;
        put_function(&p, listing->functions.items[i],
                     with_contexts && view->sample && view->sample->traits.has_contexts);
    }
    pgo_json_close(&p.json, ']');
    pgo_view_body_free(&p.body);
    pgo_buffer_free(&p.text);
}
