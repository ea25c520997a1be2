/* What a profile loses in a format that has no room for it, or by the options for writing it. */
#include "sample/write.h"

#include "profile/loss.h"
#include "sample/writer_state.h"

/* An input has MD5s throughout or nowhere, so its outermost functions tell. */
static bool has_md5_names(const pgo_sample_profile *profile)
{
    for (size_t i = 0; i < profile->roots.count; i++)
        if (profile->roots.items[i]->node.name->is_hash)
            return true;
    return false;
}

static bool note_if_unique(void *found, const pgo_sample_name *name, pgo_failure *err)
{
    (void)err;
    *(bool *)found = strstr(name->text, ".__uniq.") != NULL;
    return !*(bool *)found;
}

static bool has_unique_names(const pgo_sample_profile *profile)
{
    bool found = profile->traits.has_unique_md5s;
    if (!found)
        pgo_sample_names_each_text(profile->names, note_if_unique, &found, NULL);
    return found;
}

/* For a format without flags. */
static void warn_of_format(const pgo_sample_profile *profile, const pgo_sample_format_row *format,
                           const pgo_observer *observer)
{
    const struct {
        bool is_lost;
        const char *what;
    } losses[] = {
        {!format->refuses_md5s && has_md5_names(profile),
         "that the names are MD5s, so a compiler will match none"},
        {profile->traits.is_partial,
         "that the profile is partial, so a compiler may take functions without samples for cold"},
        {profile->traits.flow_sensitive,
         "that the discriminators are flow-sensitive, so its readers need --profile-isfs"},
        {profile->traits.preinlined && !format->holds_attributes, "which calls to inline"},
    };
    for (size_t i = 0; i < PGO_COUNT(losses); i++)
        if (losses[i].is_lost)
            pgo_warn(observer, "--%s cannot say %s; --extbinary can", format->name, losses[i].what);
    if (profile->symbols.count)
        pgo_warn_of_loss(observer, "Profile Symbol list is not empty but the output format is not "
                                   "ExtBinary format. The list will be lost in the output. ");
}

/* Whoever drops one bit asked for that. Whoever drops all only asked for LLVM's bytes. */
static void warn_of_llvms_drops(const pgo_sample_profile *profile,
                                const pgo_sample_write_options *options,
                                const pgo_observer *observer)
{
    if (profile->traits.is_partial && !options->partial)
        pgo_warn(observer, "the flag of a partial profile is left out, as LLVM does; "
                           "--gen-partial-profile and 'pgokit merge' keep it");
    if ((options->use_md5 || has_md5_names(profile)) && has_unique_names(profile))
        pgo_warn(observer, "the flag for unique names is left out, as LLVM does with MD5s, so "
                           "static functions lose their profile; 'pgokit merge' keeps it");
}

void pgo_sample_warn_of_losses(const pgo_sample_profile *profile,
                               const pgo_sample_write_options *options,
                               const pgo_observer *observer)
{
    const pgo_sample_format_row *format = &pgo_sample_formats[options->format];
    if (!format->holds_flags)
        warn_of_format(profile, format, observer);
    else if (options->dropped == PGO_SAMPLE_DROPPED_BY_LLVM)
        warn_of_llvms_drops(profile, options, observer);
    bool writes_vtables =
        format->holds_vtables || pgo_sample_writes_vtables(&(pgo_sample_writer){profile, options});
    if (profile->traits.has_vtables && !writes_vtables)
        pgo_warn_of_loss(observer, "the vtable counts are left out; --text and "
                                   "--extbinary-write-vtable-type-prof keep them");
}
