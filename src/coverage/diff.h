/* A unified diff, as git, GNU diff and their like print it: which lines of which files it changes.
 *
 * The counts in a hunk's header say how many lines belong to it, so content that looks like a
 * header is never taken for one. Whatever stands between the files, such as a commit's message or a
 * binary patch, is passed over. But text that has no diff in it at all is refused, and so is a hunk
 * that does not fit its header: a gate would pass on what was misread. */
#ifndef PGO_COVERAGE_DIFF_H
#define PGO_COVERAGE_DIFF_H

#include "base/arena.h"
#include "base/source.h"

enum { PGO_DIFF_MAX_SIZE = 1 << 30, PGO_DIFF_MAX_LINE = 1 << 30, PGO_DIFF_MAX_PATH = 4096 };

/* At line `old_line` of the old file, which is `new_line` of the new one, lines give way to others.
 * Either number of lines may be 0. */
typedef struct pgo_diff_edit {
    uint32_t old_line, new_line, removed, added;
} pgo_diff_edit;

/* A line of the new file that the diff shows, as added or as context, and that is not blank. */
typedef struct pgo_diff_line {
    uint32_t number;
    uint32_t hash; /* see pgo_diff_hash_line */
} pgo_diff_line;

/* A file that exists after the change. Texts are followed by a NUL. */
typedef struct pgo_diff_file {
    pgo_str path;
    pgo_str renamed_from;         /* or empty */
    bool may_have_prefix;         /* such as "b/"; only git's headers tell for sure */
    PGO_VEC(pgo_diff_edit) edits; /* in rising order */
    PGO_VEC(pgo_diff_line) shown; /* a check that a file is the one meant */
    bool adds_text;               /* more than blank lines */
    bool is_binary;               /* it changes, but the diff does not say where */
} pgo_diff_file;

/* Start at zero. */
typedef struct pgo_diff_files {
    PGO_VEC(pgo_diff_file) list; /* by path, each once */
    pgo_arena arena;
} pgo_diff_files;

/* Messages do not name the file. Free the result whatever this returns. */
bool pgo_diff_parse(pgo_diff_files *diff, pgo_source *source, pgo_failure *err);
void pgo_diff_files_free(pgo_diff_files *diff);

/* Blanks do not count, since a diff may be told to ignore them. */
uint32_t pgo_diff_hash_line(pgo_str text);

/* The last edit that starts at that line of the old file or before it; NULL if there is none. */
const pgo_diff_edit *pgo_diff_last_edit(const pgo_diff_file *file, uint32_t old_line);

/* Where a line of the old file stands in the new one; 0 if it was removed or replaced. */
uint32_t pgo_diff_new_line(const pgo_diff_file *file, uint32_t old_line);

#endif
