#include "analysis/cov/warnings.h"

#include "analysis/cov/words.h"
#include "analysis/wording.h"
#include "profile/static_names.h"

enum { MAX_NAMED = 10 };

static const struct doubt_words {
    unsigned doubt;
    const char *cause, *remedy;
} doubts[] = {
    {PGO_RESULT_STALE, "changed since the run, and so not covered",
     "run this build again, and delete the old profiles"},
    {PGO_RESULT_NEGATIVE, "with a count below zero, which is taken as 0",
     "if threads lost increments, build with -fprofile-update=atomic; fork() and longjmp() can "
     "cause it too"},
    {PGO_RESULT_AMBIGUOUS,
     "with one name and hash in several programs, and so with the counts of all",
     "link with -Wl,--build-id, and give the raw profiles of this very build"},
};

static void warn_of_doubt(const pgo_cov_result *result, const struct doubt_words *words,
                          const pgo_observer *observer, pgo_failure *err)
{
    pgo_buffer names = {.err = err};
    size_t count = 0;
    for (const pgo_result_file *file = result->files; file < result->files + result->file_count;
         file++) {
        for (size_t i = 0; i < file->listed.function_count; i++) {
            const pgo_result_function *function = &file->listed.functions[i];
            if (!(function->doubts & words->doubt) || count++ >= MAX_NAMED)
                continue;
            pgo_put(&names, "\n  ");
            pgo_put_printable(&names, file->path);
            pgo_putf(&names, ":%" PRIu32 ": ", function->first_line);
            pgo_put_brief_name(&names, pgo_split_static_name(function->symbol).symbol);
        }
    }
    if (count > MAX_NAMED)
        pgo_putf(&names, "\n  and %zu more, which --format=json marks", count - MAX_NAMED);
    if (count && pgo_ok(err))
        pgo_warn(observer, "%s %s; %s%s", pgo_amount((double)count, "function").text, words->cause,
                 words->remedy, pgo_buffer_text(&names).data);
    pgo_buffer_free(&names);
}

static void warn_of_sources(const pgo_cov_result *result, const pgo_observer *observer)
{
    const pgo_cov_obstacle_words *outdated = &pgo_cov_obstacles[PGO_RESULT_OLD_PROGRAM];
    const pgo_result_file *first_missing = NULL;
    size_t missing = 0;
    for (const pgo_result_file *file = result->files; file < result->files + result->file_count;
         file++) {
        if (!file->has_source && missing++ == 0)
            first_missing = file;
        if (file->is_outdated)
            pgo_warn(observer, "%s: %s; %s", file->path.data, outdated->cause, outdated->remedy);
        if (file->unclosed_marker)
            pgo_warn(observer,
                     "%s:%" PRIu32 ": this exclusion starts and never stops, so it is "
                     "ignored; add a STOP marker",
                     file->path.data, file->unclosed_marker);
    }
    if (missing)
        pgo_warn(observer,
                 "%s: the source cannot be read (%zu of %zu files), so its text and its exclusion "
                 "markers are unknown; if it was compiled elsewhere, give --remap-path OLD=NEW",
                 first_missing->path.data, missing, result->file_count);
}

static void warn_of_unmapped(const pgo_result_unmapped *unmapped, pgo_str root,
                             const pgo_observer *observer)
{
    if (!unmapped->has_source)
        pgo_warn(observer,
                 "%s: the diff changes it, but it cannot be read under %s; if the diff's paths "
                 "count from another directory, give that as --root",
                 unmapped->path.data, root.data);
    else
        pgo_warn(observer, "%s: the diff changes it, but no program maps it; %s",
                 unmapped->path.data,
                 unmapped->has_code ? "give a program that is built from it, or --exclude it"
                                    : "it seems to add no code");
}

/* An outdated source has its warning already. */
static void warn_of_unjudged(const pgo_cov_result *result, const pgo_observer *observer,
                             pgo_failure *err)
{
    pgo_buffer place = {.err = err};
    for (size_t i = 0; i < result->unjudged.count && pgo_ok(err); i++) {
        const pgo_result_unjudged *unjudged = &result->unjudged.items[i];
        const pgo_cov_obstacle_words *words = &pgo_cov_obstacles[unjudged->obstacle];
        place.size = 0;
        pgo_put_unjudged_place(&place, unjudged);
        if (unjudged->obstacle != PGO_RESULT_OLD_PROGRAM)
            pgo_warn(observer, "%s: %s; %s", pgo_buffer_text(&place).data, words->cause,
                     words->remedy);
    }
    pgo_buffer_free(&place);
}

bool pgo_warn_of_result(const pgo_cov_result *result, const pgo_observer *observer,
                        pgo_failure *err)
{
    for (size_t i = 0; i < PGO_COUNT(doubts); i++)
        warn_of_doubt(result, &doubts[i], observer, err);
    warn_of_sources(result, observer);
    warn_of_unjudged(result, observer, err);
    for (size_t i = 0; i < result->unmapped.count; i++)
        warn_of_unmapped(&result->unmapped.items[i], result->root, observer);
    return pgo_ok(err);
}
