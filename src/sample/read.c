#include "sample/read.h"

#include "base/lines.h"
#include "profile/foreign.h"
#include "sample/list.h"
#include "sample/reader_state.h"
#include "sample/text/text.h"
#include "sample/unsorted.h"

bool pgo_sample_sniff(pgo_source *source, pgo_sample_format *format, pgo_failure *err)
{
    for (unsigned i = 0; i < PGO_SAMPLE_FORMAT_COUNT; i++) {
        *format = (pgo_sample_format)i;
        if (pgo_sample_formats[i].sniff(source, err))
            return true;
    }
    return false;
}

bool pgo_sample_is_note(pgo_source *source, pgo_failure *err)
{
    return pgo_sample_text_is_note(source, err);
}

/* Says the most useful thing: that the text has the wrong encoding, or what else the file is. */
static bool refuse(pgo_source *source, pgo_failure *err)
{
    pgo_str head = pgo_source_head(source, 64, err);
    pgo_lines lines;
    bool is_utf16 = pgo_str_starts(head, "\xff\xfe") || pgo_str_starts(head, "\xfe\xff");
    bool is_text = is_utf16 || !memchr(head.data, 0, head.size);
    if (is_text && !pgo_lines_start(&lines, source, err))
        return false;
    pgo_failure_set(err, PGO_UNRECOGNIZED, "Unrecognized sample profile encoding format: %s",
                    source->size ? "byte 0 starts no binary format, and line 1 (after any "
                                   "comments) is not NAME:TOTAL:HEAD"
                                 : "the file is empty");
    pgo_explain_foreign(source, err);
    return false;
}

bool pgo_sample_read(pgo_source *source, const pgo_sample_read_options *options,
                     pgo_sample_profile *profile, pgo_sample_file *file, pgo_failure *err)
{
    if (!pgo_sample_sniff(source, &file->format, err))
        return refuse(source, err);
    pgo_sample_reader r = {source, options, profile, file, err};
    const pgo_sample_format_row *format = &pgo_sample_formats[file->format];
    profile->traits.flow_sensitive = options->flow_sensitive && format->asks_if_flow_sensitive;
    pgo_sample_unsorted unsorted = {0};
    profile->unsorted = &unsorted;
    format->read(&r);
    pgo_sample_unsorted_finish(&unsorted);
    profile->unsorted = NULL;
    pgo_sample_reader_free(&r);
    if (err->status == PGO_TRUNCATED) {
        err->heading = "Truncated profile data";
        pgo_failure_advise(err, "the file was probably cut short, so copy or make it again");
    } else if (err->status == PGO_MALFORMED && format->malformed_heading) {
        err->heading = format->malformed_heading;
    }
    return pgo_ok(err);
}

bool pgo_sample_ensure_summary(const pgo_sample_profile *profile, pgo_sample_grouping grouping,
                               pgo_sample_file *file, pgo_failure *err)
{
    if (!file->has_summary)
        file->has_summary = pgo_sample_summarize(profile, grouping, &file->summary, err);
    return file->has_summary;
}

pgo_sample_profile *pgo_sample_load(const char *path, pgo_sample_names *names, pgo_failure *err)
{
    pgo_source source = {0};
    pgo_sample_file file = {0};
    pgo_sample_profile *profile = pgo_sample_new(names, err);
    if (profile && pgo_source_open(&source, path, err))
        pgo_sample_read(&source, &(pgo_sample_read_options){0}, profile, &file, err);
    if (pgo_ok(err)) {
        pgo_sample_tidy_symbols(profile);
    } else {
        pgo_failure_in(err, path);
        pgo_sample_free(profile);
        profile = NULL;
    }
    pgo_sample_file_free(&file);
    pgo_source_free(&source);
    return profile;
}
