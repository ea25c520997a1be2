#include "binary/dwarf/dsym.h"

#include <unistd.h>

/* App.app/Contents/MacOS/App has App.app.dSYM, and Kit.framework/Versions/A/Kit likewise. */
enum { MAX_BUNDLE_DEPTH = 3 };

static const pgo_binary *open_matching(const pgo_binary *program, const char *path,
                                       pgo_objects *dsym, pgo_failure *err)
{
    pgo_objects_options options = {.access = program->source->access, .takes_all_slices = true};
    if (!pgo_objects_open(dsym, path, &options, err))
        return NULL;
    for (size_t i = 0; i < dsym->count; i++)
        if (pgo_str_equal(dsym->items[i].build_id, program->build_id))
            return &dsym->items[i];
    pgo_objects_close(dsym);
    return NULL;
}

const pgo_binary *pgo_dsym_find(const pgo_binary *program, pgo_objects *dsym, pgo_failure *err)
{
    if (program->format != PGO_BINARY_MACH_O || pgo_binary_section(program, "__debug_info"))
        return program;
    const pgo_binary *found = NULL;
    pgo_str stem = pgo_str_of(program->source->path), last;
    for (unsigned depth = 0; depth <= MAX_BUNDLE_DEPTH && !found && pgo_ok(err); depth++) {
        char *path = pgo_format(err, "%.*s.dSYM", (int)stem.size, stem.data);
        if (path && access(path, F_OK) == 0) {
            found = open_matching(program, path, dsym, err);
            /* The dSYM of a bundle further up may well be that of another program in it. */
            if (!found && depth == 0)
                pgo_failure_set_in(err, path, PGO_INCOMPATIBLE,
                                   "its UUID is not that of %s, so it is from another build; run "
                                   "dsymutil again",
                                   program->path);
        }
        free(path);
        if (!pgo_str_split_last(stem, '/', &stem, &last))
            break;
    }
    return found ? found : program;
}
