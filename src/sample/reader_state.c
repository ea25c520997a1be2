#include "sample/reader_state.h"

const pgo_sample_name *pgo_sample_reader_name(pgo_sample_reader *r, pgo_str text)
{
    r->file->has_text_names = true;
    pgo_buffer scratch = {.err = r->err};
    text =
        pgo_path_map_apply(r->options->paths, pgo_remap_apply(r->options->remap, text), &scratch);
    const pgo_sample_name *name = pgo_sample_intern(r->profile->names, text, r->err);
    if (scratch.data)
        pgo_buffer_free(&scratch);
    return name;
}

const pgo_sample_name *pgo_sample_reader_no_name(pgo_sample_reader *r, uint64_t index,
                                                 uint64_t offset)
{
    pgo_failure_set(r->err, PGO_MALFORMED,
                    "Truncated function name table: byte 0x%" PRIx64 " refers to name %" PRIu64
                    " of %zu",
                    offset, index, r->names.count);
    return NULL;
}

bool pgo_sample_reader_too_deep(const pgo_cursor *c)
{
    if (pgo_ok(c->err)) {
        pgo_sample_too_deep(c->err);
        pgo_failure_at(c->err, "byte 0x%" PRIx64, pgo_cursor_offset(c));
    }
    return false;
}

void pgo_sample_reader_free(pgo_sample_reader *r)
{
    free(r->names.items);
    free(r->contexts.items);
    pgo_map_free(&r->moved_md5s);
}
