#include "merge/sample/finish.h"

#include "base/lines.h"
#include "sample/list.h"

static bool trim(pgo_sample_profile *profile, const pgo_sample_finishing *how, pgo_failure *err)
{
    if (!profile->traits.has_contexts || (!how->trimming.merge && !how->trimming.trim))
        return true;
    pgo_sample_summary summary;
    pgo_sample_trimming trimming = how->trimming;
    pgo_sample_summarize(profile, how->grouping, &summary, err);
    trimming.threshold = pgo_sample_threshold_count(&summary, how->cold);
    free(summary.entries.items);
    return pgo_ok(err) && pgo_sample_trim(profile, &trimming, err);
}

static bool reshape(pgo_sample_profile *profile, const pgo_sample_finishing *how, pgo_failure *err)
{
    if (how->shape == PGO_SAMPLE_FLAT)
        return pgo_sample_flatten(profile, err);
    if (how->shape == PGO_SAMPLE_NEST && profile->traits.has_contexts)
        return pgo_sample_nest(profile, how->copy_to_base, err);
    return true;
}

static bool apply_filter(pgo_sample_profile *profile, const pgo_filter *filter,
                         const pgo_observer *observer, pgo_failure *err)
{
    pgo_sample_contexts list = {0};
    pgo_buffer name = {.err = err};
    size_t dropped = 0;
    pgo_sample_list(profile, &list, err);
    for (size_t i = 0; i < list.count && pgo_ok(err); i++) {
        pgo_sample_context *context = list.items[i];
        name.size = 0;
        pgo_put_context(&name, context, false);
        if (!pgo_filter_keeps(filter, pgo_buffer_text(&name), context->node.name->is_hash, err)) {
            pgo_sample_drop(context);
            dropped++;
        }
    }
    if (pgo_ok(err))
        pgo_filter_report(observer, dropped, list.count);
    pgo_buffer_free(&name);
    free(list.items);
    return pgo_ok(err);
}

static bool add_symbols(pgo_sample_profile *profile, const char *path, pgo_failure *err)
{
    pgo_source source = {0};
    pgo_lines lines;
    if (pgo_source_open(&source, path, err) && pgo_lines_start(&lines, &source, err)) {
        for (pgo_str line; pgo_lines_next(&lines, &line);) {
            const pgo_sample_name *name =
                pgo_sample_intern(profile->names, pgo_str_trim(line), err);
            if (!name || !PGO_PUSH(&profile->symbols, err, name))
                break;
        }
    }
    pgo_source_free(&source);
    pgo_sample_tidy_symbols(profile);
    if (!pgo_ok(err))
        pgo_failure_in(err, path);
    return pgo_ok(err);
}

bool pgo_sample_finish(pgo_sample_profile *profile, const pgo_sample_finishing *how,
                       const pgo_filter *filter, const pgo_observer *observer, pgo_failure *err)
{
    if (!trim(profile, how, err) || !reshape(profile, how, err))
        return false;
    if (filter && !apply_filter(profile, filter, observer, err))
        return false;
    if (how->symbols_path)
        return add_symbols(profile, how->symbols_path, err);
    return true;
}
