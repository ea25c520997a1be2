#include "coverage/diff.h"

#include "base/buffer.h"
#include "base/hash.h"
#include "base/lines.h"

typedef struct parser {
    pgo_diff_files *diff;
    pgo_lines lines;
    pgo_buffer path; /* scratch */
    bool has_diff, has_other_text;

    /* The file whose headers or hunks are being read. */
    pgo_diff_file file;
    enum { NOT_GIT, GIT_WITH_PREFIX, GIT_WITHOUT_PREFIX } style;
    enum { OUTSIDE, IN_HEADERS, IN_HUNKS } state;
    pgo_buffer git_name; /* the second half of the "diff --git" line */
    bool is_deleted;
    uint64_t old_name_line; /* the number of the last "--- " */

    /* In a hunk: the numbers of the next lines, and of those after the hunk. */
    uint32_t old_line, new_line, old_end, new_end;
    uint64_t hunk_end_line; /* of the diff */
    pgo_failure *err;
} parser;

static bool refuse(parser *p, const char *cause, const char *remedy)
{
    if (!pgo_ok(p->err))
        return false;
    pgo_failure_set(p->err, PGO_MALFORMED, "%s", cause);
    pgo_failure_at(p->err, "line %" PRIu64, p->lines.number);
    pgo_failure_advise(p->err, "%s", remedy);
    return false;
}

static bool refuse_damage(parser *p, const char *cause)
{
    return refuse(p, cause,
                  "give the diff whole and unedited, as 'git diff' or 'diff -u' prints it");
}

static bool take_prefix(pgo_str *text, const char *prefix)
{
    if (!pgo_str_starts(*text, prefix))
        return false;
    *text = pgo_str_after(*text, strlen(prefix));
    return true;
}

/* After a backslash: three octal digits, or one of C's letters. */
static bool unescape(pgo_str *text, pgo_buffer *out)
{
    static const char letters[] = "abtnvfr\"\\", meanings[] = "\a\b\t\n\v\f\r\"\\";
    uint64_t byte;
    if (text->size >= 3 && pgo_str_to_u64((pgo_str){text->data, 3}, 8, &byte) && byte <= 0xff) {
        pgo_put_char(out, (char)byte);
        *text = pgo_str_after(*text, 3);
        return true;
    }
    const char *letter = text->size ? memchr(letters, text->data[0], sizeof letters - 1) : NULL;
    if (!letter)
        return false;
    pgo_put_char(out, meanings[letter - letters]);
    *text = pgo_str_after(*text, 1);
    return true;
}

static bool unquote(pgo_str text, pgo_buffer *out)
{
    while (text.size && text.data[0] != '"') {
        char c = text.data[0];
        text = pgo_str_after(text, 1);
        if (c != '\\')
            pgo_put_char(out, c);
        else if (!unescape(&text, out))
            return false;
    }
    return text.size != 0;
}

/* A path is quoted, or ends at the tab before a time. Empty on failure. */
static pgo_str read_path(parser *p, pgo_str text)
{
    pgo_str name, time;
    p->path.size = 0;
    if (!take_prefix(&text, "\"")) {
        pgo_str_split(text, '\t', &name, &time);
        pgo_put_str(&p->path, name);
    } else if (!unquote(text, &p->path)) {
        refuse_damage(p, "a quoted path has no end, or an unknown escape");
    }
    name = pgo_buffer_text(&p->path);
    if (name.size == 0 || name.size > PGO_DIFF_MAX_PATH || strlen(name.data) != name.size)
        refuse_damage(p, "a path is empty, has a NUL, or passes the limit of 4096 bytes");
    return pgo_ok(p->err) ? pgo_arena_copy(&p->diff->arena, name, p->err) : (pgo_str){"", 0};
}

static void free_file(pgo_diff_file *file)
{
    free(file->edits.items);
    free(file->shown.items);
}

static void end_file(parser *p)
{
    bool exists = p->file.path.size && !pgo_str_is(p->file.path, "/dev/null") && !p->is_deleted;
    if (!exists || !PGO_PUSH(&p->diff->list, p->err, p->file))
        free_file(&p->file);
    p->file = (pgo_diff_file){0};
    p->is_deleted = false;
    p->style = NOT_GIT;
    p->state = OUTSIDE;
    p->old_end = p->new_end = 0;
}

/* Unless the file is renamed, the two names differ only by their prefixes. */
static void start_git_file(parser *p, pgo_str names)
{
    end_file(p);
    size_t half = names.size / 2;
    bool are_equal = names.size % 2 && memcmp(names.data, names.data + half + 1, half) == 0;
    p->style = are_equal ? GIT_WITHOUT_PREFIX : GIT_WITH_PREFIX;
    p->git_name.size = 0;
    pgo_put_str(&p->git_name, pgo_str_after(names, pgo_min(half + 1, names.size)));
    p->state = IN_HEADERS;
    p->has_diff = true;
}

static void read_new_name(parser *p, pgo_str text)
{
    if (p->state != IN_HEADERS)
        end_file(p);
    p->state = IN_HUNKS;
    p->has_diff = true;
    if (p->file.path.size)
        return;
    pgo_str path = read_path(p, text), prefix, rest;
    if (p->style == GIT_WITH_PREFIX && pgo_str_split(path, '/', &prefix, &rest) && prefix.size)
        path = rest;
    p->file.path = path;
    p->file.may_have_prefix = p->style == NOT_GIT;
}

/* Git names such a file only in its first line; GNU diff says "Binary files OLD and NEW differ". */
static void read_binary_change(parser *p, pgo_str line)
{
    static const char middle[] = " and ", end[] = " differ";
    pgo_str name = pgo_buffer_text(&p->git_name);
    if (p->state != IN_HEADERS) {
        const char *last = line.data + line.size - strlen(end);
        const char *first = memmem(line.data, line.size, middle, strlen(middle));
        if (!first || first + strlen(middle) >= last || memcmp(last, end, strlen(end)) != 0)
            return;
        first += strlen(middle);
        name = (pgo_str){first, (size_t)(last - first)};
    }
    read_new_name(p, name);
    p->file.is_binary = true;
    end_file(p);
}

/* "START[,COUNT] ". An empty range names the line before it. */
static bool read_range(pgo_str *text, uint32_t *first, uint32_t *end)
{
    pgo_str range, start_text, count_text;
    uint64_t start, count = 1;
    if (!pgo_str_split(*text, ' ', &range, text))
        return false;
    if (pgo_str_split(range, ',', &start_text, &count_text) &&
        !pgo_str_to_u64(count_text, 10, &count))
        return false;
    if (!pgo_str_to_u64(start_text, 10, &start) || (start == 0 && count != 0))
        return false;
    if (pgo_add_saturating(start, count) > PGO_DIFF_MAX_LINE)
        return false;
    *first = (uint32_t)start + (count == 0);
    *end = *first + (uint32_t)count;
    return true;
}

static bool start_hunk(parser *p, pgo_str text)
{
    uint32_t old_before = p->old_end, new_before = p->new_end;
    if (p->state != IN_HUNKS)
        return refuse_damage(p, "a hunk has no '---' and '+++' lines before it to name its file");
    if (!read_range(&text, &p->old_line, &p->old_end) || !take_prefix(&text, "+") ||
        !read_range(&text, &p->new_line, &p->new_end) || !pgo_str_starts(text, "@@"))
        return refuse_damage(p, "expected '@@ -LINE,COUNT +LINE,COUNT @@', with lines up to 2^30");
    if (p->old_line < old_before || p->new_line < new_before)
        return refuse_damage(p, "this hunk starts before the end of the previous one");
    return true;
}

/* The edit that the next line goes on with, or else a new one. NULL on failure. */
static pgo_diff_edit *current_edit(parser *p)
{
    pgo_diff_file *file = &p->file;
    if (file->edits.count) {
        pgo_diff_edit *last = &file->edits.items[file->edits.count - 1];
        if (last->old_line + last->removed == p->old_line &&
            last->new_line + last->added == p->new_line)
            return last;
    }
    if (!PGO_PUSH(&file->edits, p->err, (pgo_diff_edit){p->old_line, p->new_line}))
        return NULL;
    return &file->edits.items[file->edits.count - 1];
}

static bool read_hunk_line(parser *p, pgo_str line)
{
    char sign = line.data[0];
    if (sign == '\\') /* "No newline at end of file" */
        return true;
    bool is_old = sign == ' ' || sign == '-', is_new = sign == ' ' || sign == '+';
    if (!is_old && !is_new)
        return refuse_damage(p, "a line in a hunk starts with none of ' ', '+' and '-'");
    if ((is_old && p->old_line == p->old_end) || (is_new && p->new_line == p->new_end))
        return refuse_damage(p, "the hunk has other lines than its header counts");
    if (sign != ' ') {
        pgo_diff_edit *edit = current_edit(p);
        if (!edit)
            return false;
        edit->removed += is_old;
        edit->added += is_new;
    }
    if (is_new && line.size > 1) {
        pgo_diff_line shown = {p->new_line, pgo_diff_hash_line(pgo_str_after(line, 1))};
        (void)PGO_PUSH(&p->file.shown, p->err, shown);
        p->file.adds_text |= sign == '+';
    }
    p->old_line += is_old;
    p->new_line += is_new;
    return pgo_ok(p->err);
}

static bool is_in_hunk(const parser *p)
{
    return p->state == IN_HUNKS && (p->old_line < p->old_end || p->new_line < p->new_end);
}

/* Whether the line is of a form that could be taken for no diff, or for a smaller one. */
static bool check_is_supported(parser *p, pgo_str line)
{
    if (pgo_str_starts(line, "\033[") && pgo_str_contains(line, pgo_str_of("diff ")))
        return refuse(p, "the diff has a terminal's colors", "make it with --no-color");
    if (pgo_str_starts(line, "diff --cc ") || pgo_str_starts(line, "diff --combined "))
        return refuse(p, "this is the combined diff of a merge",
                      "compare two commits, as in 'git diff main...HEAD'");
    if (line.data[0] == '+' && p->state == IN_HUNKS && p->lines.number == p->hunk_end_line + 1)
        return refuse_damage(p, "the hunk has other lines than its header counts");
    return true;
}

static void read_header_line(parser *p, pgo_str line)
{
    bool is_in_headers = p->state == IN_HEADERS;
    bool follows_old_name = p->old_name_line != 0;
    p->old_name_line = 0;
    if (take_prefix(&line, "diff --git "))
        start_git_file(p, line);
    else if (take_prefix(&line, "--- "))
        p->old_name_line = p->lines.number;
    else if (follows_old_name && take_prefix(&line, "+++ "))
        read_new_name(p, line);
    else if (take_prefix(&line, "@@ -"))
        start_hunk(p, line);
    else if (is_in_headers && take_prefix(&line, "rename from "))
        p->file.renamed_from = read_path(p, line);
    else if (is_in_headers && (take_prefix(&line, "rename to ") || take_prefix(&line, "copy to ")))
        p->file.path = read_path(p, line);
    else if (is_in_headers && pgo_str_starts(line, "deleted file mode "))
        p->is_deleted = true;
    else if (pgo_str_starts(line, "Binary files ") || pgo_str_is(line, "GIT binary patch"))
        read_binary_change(p, line);
    else if (check_is_supported(p, line))
        p->has_other_text |= !pgo_str_starts(line, "Only in ");
}

/* The reader passes over blank lines, which in a hunk are context. */
static void read_lines(parser *p)
{
    for (bool has_line = true; has_line && pgo_ok(p->err);) {
        uint64_t previous = p->lines.number;
        pgo_str line;
        has_line = pgo_lines_next(&p->lines, &line);
        uint64_t blanks = p->lines.number - previous - has_line;
        while (blanks-- && is_in_hunk(p) && read_hunk_line(p, pgo_str_of(" ")))
            continue;
        if (has_line && is_in_hunk(p)) {
            read_hunk_line(p, line);
            p->hunk_end_line = p->lines.number;
        } else if (has_line) {
            read_header_line(p, line);
        }
    }
    if (is_in_hunk(p))
        refuse_damage(p, "the diff ends in the middle of a hunk");
    end_file(p);
}

static bool check_each_file_is_once(pgo_diff_files *diff, pgo_failure *err)
{
    pgo_diff_file *files = diff->list.items;
    pgo_sort(files, diff->list.count, sizeof *files, pgo_order_str);
    for (size_t i = 1; i < diff->list.count && pgo_ok(err); i++) {
        if (!pgo_str_equal(files[i - 1].path, files[i].path))
            continue;
        pgo_failure_set(err, PGO_UNSUPPORTED,
                        "it changes %.*s more than once, as a series of commits does",
                        PGO_STR_ARG(files[i].path));
        pgo_failure_advise(err, "give one diff for all, as in 'git diff main...HEAD'");
    }
    return pgo_ok(err);
}

bool pgo_diff_parse(pgo_diff_files *diff, pgo_source *source, pgo_failure *err)
{
    if (source->size > PGO_DIFF_MAX_SIZE)
        return pgo_fail(err, PGO_UNSUPPORTED,
                        "the diff passes the limit of 1 GiB; limit it to the source files");
    parser p = {.diff = diff, .path.err = err, .git_name.err = err, .err = err};
    if (pgo_lines_start(&p.lines, source, err))
        read_lines(&p);
    pgo_buffer_free(&p.path);
    pgo_buffer_free(&p.git_name);
    if (p.has_other_text && !p.has_diff)
        pgo_failure_set(err, PGO_UNRECOGNIZED,
                        "it is no unified diff: no '---' and '+++' lines name a file; give what "
                        "'git diff' or 'diff -u' prints");
    return check_each_file_is_once(diff, err);
}

void pgo_diff_files_free(pgo_diff_files *diff)
{
    for (size_t i = 0; i < diff->list.count; i++)
        free_file(&diff->list.items[i]);
    free(diff->list.items);
    pgo_arena_free(&diff->arena);
    *diff = (pgo_diff_files){0};
}

uint32_t pgo_diff_hash_line(pgo_str text)
{
    uint64_t hash = 0;
    text = pgo_skip_bom(text);
    for (size_t i = 0; i < text.size; i++)
        if (!pgo_is_blank(text.data[i]))
            hash = pgo_hash_pair(hash, (uint8_t)text.data[i]);
    return (uint32_t)hash;
}

const pgo_diff_edit *pgo_diff_last_edit(const pgo_diff_file *file, uint32_t old_line)
{
    size_t low = 0, high = file->edits.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (file->edits.items[middle].old_line <= old_line)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? &file->edits.items[low - 1] : NULL;
}

uint32_t pgo_diff_new_line(const pgo_diff_file *file, uint32_t old_line)
{
    const pgo_diff_edit *edit = pgo_diff_last_edit(file, old_line);
    if (!edit)
        return old_line;
    uint32_t distance = old_line - edit->old_line;
    return distance < edit->removed ? 0 : edit->new_line + edit->added + (distance - edit->removed);
}
