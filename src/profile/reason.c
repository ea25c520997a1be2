#include "profile/reason.h"

#include "base/alloc.h"

#include <stdio.h>
#include <string.h>

static const struct {
    const char *heading, *cause, *remedy;
} ignored[PGO_IGNORED_KINDS] = {
    [PGO_IGNORED_NO_PROFILE] = {"not a profile"},
    [PGO_IGNORED_RECORDING] = {"a recording, for 'pgokit gen'", "that makes a profile of it"},
    [PGO_IGNORED_EMPTY] = {"empty", "a process that is killed leaves such a file"},
    [PGO_IGNORED_ONLY_COMMENTS] = {"empty", "it has only blanks and comments"},
    [PGO_IGNORED_DAMAGED] = {"damaged", "the profile runtime set it aside"},
    [PGO_IGNORED_CLAIMED] = {"claimed by an unfinished --consume",
                             "run that merge again, and it will be deleted or put back. If it "
                             "stays, its journal is gone",
                             "rename it if the output lacks its counts"},
    [PGO_IGNORED_LINK] = {"a symbolic link", "--consume deletes nothing through one",
                          "name the real path instead"},
    [PGO_IGNORED_GONE] = {"gone", "it was removed after it was listed"},
    [PGO_IGNORED_CHANGED] = {"changed during the merge", "it is left for a later run"},
    [PGO_IGNORED_IN_USE] = {"in use", "a live process has it open, locked or mapped",
                            "it is left for a later run"},
    [PGO_IGNORED_MAYBE_OUTPUT] = {"an indexed profile",
                                  "it may be another merge's output, so --consume takes it only if "
                                  "it is named"},
    [PGO_IGNORED_PUT_BACK] = {"put back after a kill",
                              "it was hidden when the inputs were named, so it is left for a later "
                              "run"},
    [PGO_IGNORED_OTHER_BUILD] = {"another build", NULL, "merge it into another output"},
    [PGO_IGNORED_TWO_BUILDS] = {"two builds in one file", NULL,
                                "a merge without --consume keeps the larger"},
    [PGO_IGNORED_TOO_MANY_VALUES] = {"too many values", NULL,
                                     "a merge without --consume keeps the largest"},
};

const char *pgo_ignored_heading(pgo_ignored_as why)
{
    return ignored[why].heading;
}

void pgo_failure_set_ignored(pgo_failure *err, pgo_ignored_as why)
{
    if (!pgo_ok(err))
        return;
    pgo_failure_set_as(err, PGO_UNRECOGNIZED, ignored[why].heading, "%s",
                       ignored[why].cause ? ignored[why].cause : "");
    if (ignored[why].remedy)
        pgo_failure_advise(err, "%s", ignored[why].remedy);
}

#define PART(name)                                                                                 \
    {                                                                                              \
        offsetof(pgo_failure, name), sizeof((pgo_failure *)0)->name                                \
    }
static const struct {
    size_t offset, room;
} text_parts[] = {PART(file), PART(place), PART(cause), PART(item), PART(remedy)};

pgo_stored_failure *pgo_store_failure_parts(pgo_status status, const char *heading, pgo_str parts,
                                            pgo_failure *err)
{
    pgo_stored_failure *stored = pgo_alloc(1, sizeof *stored + parts.size, err);
    if (!stored)
        return NULL;
    *stored = (pgo_stored_failure){status, heading, parts.size};
    memcpy(stored->parts, parts.data, parts.size);
    return stored;
}

pgo_stored_failure *pgo_store_failure(const pgo_failure *failure, pgo_failure *err)
{
    char parts[sizeof *failure];
    size_t size = 0;
    for (size_t i = 0; i < PGO_COUNT(text_parts); i++) {
        const char *part = (const char *)failure + text_parts[i].offset;
        size = (size_t)(stpcpy(parts + size, part) - parts) + 1;
    }
    return pgo_store_failure_parts(failure->status, failure->heading, (pgo_str){parts, size}, err);
}

void pgo_restore_failure(pgo_failure *err, const pgo_stored_failure *stored)
{
    if (!pgo_ok(err))
        return;
    err->status = stored->status;
    err->heading = stored->heading;
    pgo_str part, rest = {stored->parts, stored->size};
    for (size_t i = 0; i < PGO_COUNT(text_parts); i++) {
        pgo_str_split(rest, '\0', &part, &rest);
        snprintf((char *)err + text_parts[i].offset, text_parts[i].room, "%.*s", (int)part.size,
                 part.data);
    }
}
