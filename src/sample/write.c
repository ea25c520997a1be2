#include "sample/write.h"

#include "base/output.h"
#include "sample/writer.h"

static void mark_targets(pgo_sample_targets targets, const pgo_sample_name **used)
{
    for (uint32_t i = 0; i < targets.count; i++)
        used[targets.items[i].name->id] = targets.items[i].name;
}

static void mark_node(pgo_sample_writer *w, const pgo_sample_node *node, bool with_vtables,
                      const pgo_sample_name **used)
{
    if (node->attributes)
        w->has_attributes = true;
    used[node->name->id] = node->name;
    mark_targets(node->targets, used);
    if (with_vtables)
        mark_targets(pgo_sample_vtables(node), used);
    for (uint32_t i = 0; i < node->callees.count; i++)
        mark_node(w, node->callees.items[i], with_vtables, used);
}

/* In the list's order, the callers that `context` shares with the one before are marked already. */
static void mark_callers(const pgo_sample_context *context, const pgo_sample_context *before,
                         const pgo_sample_name **used)
{
    for (context = context->caller; context; context = context->caller) {
        while (before && before->depth > context->depth)
            before = before->caller;
        if (before == context)
            return;
        used[context->node.name->id] = context->node.name;
    }
}

bool pgo_sample_collect_names(pgo_sample_writer *w, pgo_failure *err)
{
    size_t count = pgo_sample_name_count(w->profile->names);
    const pgo_sample_name **used = w->names.items = PGO_NEW(const pgo_sample_name *, count, err);
    w->place_of_name = PGO_NEW(uint32_t, count, err);
    if (!used || !w->place_of_name)
        return false;
    for (size_t i = 0; i < w->list.count; i++) {
        pgo_sample_fetch_ahead(&w->list, NULL, i);
        mark_node(w, &w->list.items[i]->node, pgo_sample_writes_vtables(w), used);
        mark_callers(w->list.items[i], i ? w->list.items[i - 1] : NULL, used);
    }
    for (size_t id = 0; id < count; id++)
        if (used[id])
            used[w->names.count++] = used[id];
    pgo_sort(used, w->names.count, sizeof *used, pgo_sample_name_order);
    for (size_t i = 0; i < w->names.count; i++)
        w->place_of_name[used[i]->id] = (uint32_t)i;
    return true;
}

static bool write_list(const pgo_sample_profile *profile, const pgo_sample_write_options *options,
                       pgo_sample_contexts list, pgo_buffer *out)
{
    static bool (*const writers[])(pgo_sample_writer *, pgo_buffer *) = {
        [PGO_SAMPLE_EXTENDED] = pgo_sample_write_extended,
        [PGO_SAMPLE_TEXT] = pgo_sample_write_text,
        [PGO_SAMPLE_BINARY] = pgo_sample_write_binary,
        [PGO_SAMPLE_GCOV] = pgo_sample_write_gcov,
    };
    pgo_sample_writer w = {profile, options, list, pgo_sample_rank(&list, out->err)};
    if (w.rank)
        writers[options->format](&w, out);
    free(w.rank);
    free(w.names.items);
    free(w.place_of_name);
    return pgo_ok(out->err);
}

static bool keep_hottest(pgo_sample_contexts *list, size_t count, pgo_failure *err)
{
    uint32_t *rank = pgo_sample_rank(list, err);
    if (!rank)
        return false;
    for (size_t i = count; i < list->count; i++)
        list->items[rank[i]] = NULL;
    for (size_t i = 0, kept = 0; kept < count; i++)
        if (list->items[i])
            list->items[kept++] = list->items[i];
    list->count = count;
    free(rank);
    return true;
}

/* Cold functions are small, so a try that is too large by some ratio keeps the square of that
 * ratio. LLVM steps alike, and so keeps the same functions. */
static bool write_within_limit(const pgo_sample_profile *profile,
                               const pgo_sample_write_options *options, pgo_sample_contexts *list,
                               pgo_buffer *out)
{
    pgo_buffer attempt = {.err = out->err};
    while (write_list(profile, options, *list, &attempt) && attempt.size > options->size_limit) {
        double ratio = (double)options->size_limit / (double)attempt.size;
        size_t count = (size_t)((double)list->count * ratio * ratio + 0.5);
        count = list->count ? pgo_min(pgo_max(count, 1), list->count - 1) : 0;
        if (count == 0)
            pgo_failure_set(out->err, PGO_INVALID,
                            "Too much profile data: not even the hottest function fits in %" PRIu64
                            " bytes; raise --output-size-limit",
                            options->size_limit);
        if (count == 0 || !keep_hottest(list, count, out->err))
            break;
        attempt.size = 0;
    }
    if (pgo_ok(out->err))
        pgo_put_block(out, attempt.data, attempt.size);
    pgo_buffer_free(&attempt);
    return pgo_ok(out->err);
}

static bool check_format(pgo_sample_traits traits, const pgo_sample_write_options *options,
                         pgo_failure *err)
{
    static const char refusal[] = "Profile encoding format unsupported for writing operations";
    pgo_sample_format format = options->format;
    if (format == PGO_SAMPLE_COMPACT)
        return pgo_fail(err, PGO_UNSUPPORTED, "%s: use --extbinary --use-md5", refusal);
    if ((format == PGO_SAMPLE_BINARY || format == PGO_SAMPLE_GCOV) &&
        (traits.has_contexts || traits.has_probes))
        return pgo_fail(err, PGO_UNSUPPORTED, "%s: --%s cannot hold %s; use --extbinary or --text",
                        refusal, pgo_sample_format_name(format),
                        traits.has_probes ? "pseudo probes" : "calling contexts");
    if (format == PGO_SAMPLE_EXTENDED && options->split && traits.has_contexts)
        return pgo_fail(err, PGO_UNSUPPORTED,
                        "%s: the split layout has no table of contexts; add "
                        "--convert-sample-profile-layout=nest",
                        refusal);
    return true;
}

bool pgo_sample_write(const pgo_sample_profile *profile, const pgo_sample_write_options *options,
                      pgo_buffer *out)
{
    pgo_sample_contexts list = {0};
    bool ok = check_format(profile->traits, options, out->err) &&
              pgo_sample_list(profile, &list, out->err) &&
              (options->size_limit ? write_within_limit(profile, options, &list, out)
                                   : write_list(profile, options, list, out));
    free(list.items);
    return ok;
}

bool pgo_sample_save(const pgo_sample_profile *profile, const pgo_sample_write_options *options,
                     const char *path, pgo_failure *err)
{
    pgo_output output;
    if (pgo_output_open(&output, path, err) &&
        !pgo_sample_write(profile, options, &output.buffer) && err->status != PGO_SYSTEM)
        pgo_failure_in(err, path);
    return pgo_output_close(&output);
}
