/* Location N is function N as a callee, and those of the calls follow. A callee has line 0, since
 * Go drops an edge from a line to itself, which a recursive function of one line would have. */
#include "profile/pprof.h"
#include "gen/go/calls.h"
#include "sample/names.h"

void pgo_put_go_calls(pgo_buffer *out, const pgo_go_calls *calls, const char *binary)
{
    pgo_buffer profile = {.err = out->err};
    const char *slash = strrchr(binary, '/');
    /* Go takes no other count than one of samples. */
    pgo_pprof_put_heading(&profile, (pgo_pprof_heading){"samples", slash ? slash + 1 : binary});
    uint64_t id = 0;
    for (size_t i = 0; i < calls->functions.entries.count; i++) {
        pgo_count_entry function = calls->functions.entries.items[i];
        pgo_str name = pgo_sample_name_str(pgo_count_table_pointer(function.a));
        pgo_pprof_put_function(&profile, ++id,
                               (pgo_pprof_function){name, name, {0}, function.count});
        pgo_pprof_put_location(&profile, id, id, 0);
    }
    for (size_t i = 0; i < calls->edges.entries.count; i++) {
        pgo_count_entry edge = calls->edges.entries.items[i];
        pgo_pprof_put_location(&profile, ++id, edge.owner, edge.a);
        pgo_pprof_put_sample(&profile, (uint64_t[]){edge.b, id}, 2, edge.count);
    }
    pgo_pprof_compress(out, pgo_buffer_text(&profile), 1);
    pgo_buffer_free(&profile);
}
