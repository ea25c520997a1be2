#include "analysis/show/listing.h"

#include "binary/demangle.h"

static double percent(uint64_t part, uint64_t whole)
{
    return whole ? (double)part * 100 / (double)whole : 0;
}

void pgo_put_hot_table(pgo_buffer *out, const pgo_listing *listing)
{
    const pgo_view *view = listing->view;
    uint64_t hot_functions = 0, hot_total = 0, total = 0;
    for (size_t i = 0; i < view->functions.count; i++) {
        const pgo_view_function *f = &view->functions.items[i];
        total = pgo_add_saturating(total, f->total);
        hot_functions += f->max >= view->hot;
        hot_total = pgo_add_saturating(hot_total, f->max >= view->hot ? f->total : 0);
    }
    pgo_putf(out,
             "%" PRIu64 " out of %zu functions with profile (%.2f%%) are considered hot functions "
             "(max sample >= %" PRIu64 ").\n",
             hot_functions, view->functions.count, percent(hot_functions, view->functions.count),
             view->hot);
    pgo_putf(out,
             "%" PRIu64 " out of %" PRIu64 " profile counts (%.2f%%) are from hot functions.\n",
             hot_total, total, percent(hot_total, total));
    pgo_put(out, " Total sample (%)       Max sample        Entry sample    Function name\n");
    for (size_t i = 0; i < listing->functions.count; i++) {
        const pgo_view_function *f = listing->functions.items[i];
        size_t excess = 0;
        pgo_put_cell(out, &excess, 24, " %" PRIu64 " (%.2f%%)", f->total, percent(f->total, total));
        pgo_put_cell(out, &excess, 18, "%" PRIu64, f->max);
        pgo_put_cell(out, &excess, 16, "%" PRIu64, f->entry);
        pgo_put_view_name(out, view, f, listing->demangle);
        pgo_put_char(out, '\n');
    }
}

void pgo_put_function_names(pgo_buffer *out, const pgo_listing *listing, bool with_counts)
{
    for (size_t i = 0; i < listing->functions.count; i++) {
        const pgo_view_function *f = listing->functions.items[i];
        pgo_put(out, with_counts ? "  " : "");
        pgo_put_view_name(out, listing->view, f, listing->demangle);
        if (with_counts)
            pgo_putf(out, ": (Max = %" PRIu64 " Sum = %" PRIu64 ")", f->max, f->total);
        pgo_put_char(out, '\n');
    }
}

typedef struct printer {
    pgo_buffer *out;
    pgo_view_body body;
    bool demangle;
} printer;

static void put_name(const printer *p, pgo_str name)
{
    if (p->demangle)
        pgo_put_demangled(p->out, name);
    else
        pgo_put_str(p->out, name);
}

static void start_line(const printer *p, size_t depth, pgo_location at)
{
    pgo_put_repeated(p->out, ' ', 6 + 2 * depth);
    pgo_put_location(p->out, at);
    pgo_put(p->out, ": ");
}

static void put_counts(const printer *p, const pgo_view_frame *frame, size_t depth)
{
    for (size_t i = frame->first_count; i < frame->first_count + frame->counts; i++) {
        start_line(p, depth, p->body.counts.items[i].at);
        pgo_put_decimal(p->out, p->body.counts.items[i].count);
        pgo_put_char(p->out, '\n');
    }
}

static void put_calls(const printer *p, const pgo_view_frame *frame, size_t depth)
{
    const pgo_view_call *calls = p->body.calls.items;
    for (size_t i = frame->first_call, end = i + frame->calls; i < end;) {
        size_t site_end = i;
        uint64_t sum = 0;
        for (; site_end < end && calls[site_end].at == calls[i].at; site_end++)
            sum = pgo_add_saturating(sum, calls[site_end].count);
        for (; i < site_end; i++) {
            start_line(p, depth, calls[i].at);
            put_name(p, calls[i].name);
            pgo_putf(p->out, ", %" PRIu64 " (%.2f%%)\n", calls[i].count,
                     percent(calls[i].count, sum));
        }
    }
}

/* Whether a frame, or one inlined into it, makes calls. */
static bool has_calls(const pgo_view_body *body, const pgo_view_frame *frame)
{
    const pgo_view_frame *last = &body->frames.items[frame->end - 1];
    return last->first_call + last->calls > frame->first_call;
}

static void put_frame(const printer *p, size_t place, size_t depth, bool of_calls)
{
    const pgo_view_frame *frames = p->body.frames.items;
    (of_calls ? put_calls : put_counts)(p, &frames[place], depth);
    for (size_t callee = place + 1; callee < frames[place].end; callee = frames[callee].end) {
        if (of_calls && !has_calls(&p->body, &frames[callee]))
            continue;
        start_line(p, depth, frames[callee].site);
        pgo_put(p->out, "inlined ");
        put_name(p, frames[callee].name);
        pgo_put_char(p->out, '\n');
        put_frame(p, callee, depth + 1, of_calls);
    }
}

void pgo_put_function_details(pgo_buffer *out, const pgo_listing *listing, bool with_counts,
                              bool with_calls)
{
    printer p = {.out = out, .demangle = listing->demangle};
    for (size_t i = 0; i < listing->functions.count; i++) {
        const pgo_view_function *f = listing->functions.items[i];
        if (!pgo_view_load(listing->view, f, &p.body, out->err))
            break;
        pgo_put(out, i ? "  " : "Counters:\n  ");
        pgo_put_view_name(out, listing->view, f, p.demangle);
        pgo_put(out, ":\n");
        if (f->hash)
            pgo_putf(out, "    Hash: 0x%016" PRIx64 "\n", f->hash);
        pgo_putf(out,
                 "    Counters: %zu\n    Function count: %" PRIu64 "\n    Total count: %" PRIu64
                 "\n",
                 p.body.counts.count, f->entry, f->total);
        if (with_counts) {
            pgo_put(out, "    Block counts:\n");
            put_frame(&p, 0, 0, false);
        }
        if (with_calls) {
            pgo_put(out, "    Call targets:\n");
            put_frame(&p, 0, 0, true);
        }
    }
    pgo_view_body_free(&p.body);
}

void pgo_put_cutoff_counts(pgo_buffer *out, uint64_t cutoff, uint64_t below, uint64_t above)
{
    pgo_putf(out,
             "Number of functions with maximum count (< %" PRIu64 "): %" PRIu64
             "\nNumber of functions with maximum count (>= %" PRIu64 "): %" PRIu64 "\n",
             cutoff, below, cutoff, above);
}
