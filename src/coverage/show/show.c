/* Files are rendered side by side. What is to be said about each is kept until all are done, so
 * that messages come in one order whatever the threads did. */
#include "coverage/show/show.h"

#include "base/parts.h"
#include "base/workers.h"
#include "coverage/show/folder.h"
#include "coverage/show/index.h"
#include "coverage/show/view.h"

typedef struct listing_job {
    const pgo_cov_file *file;
    pgo_buffer dump;
    bool is_left_out; /* the file, or one of its chosen functions */
} listing_job;

typedef struct showing {
    const pgo_coverage *coverage;
    pgo_cov_show_options options;
    const pgo_cov_style *style;
    pgo_cov_sources sources;
    PGO_VEC(listing_job) jobs;
} showing;

static bool is_shown_in(const showing *s, const pgo_cov_instance *instance,
                        const pgo_cov_file *file)
{
    return pgo_cov_is_listed_in(instance, file) &&
           s->options.is_chosen[instance - s->coverage->instances.items];
}

static uint32_t body_path(const pgo_cov_instance *instance)
{
    return instance->mapping->fragments[instance->mapping->body].path;
}

static void put_chosen_instances(showing *s, listing_job *job, pgo_cov_viewer *viewer)
{
    bool needs_title = s->options.directory != NULL;
    for (size_t i = 0; i < job->file->instance_count; i++) {
        const pgo_cov_instance *instance = job->file->instances[i];
        if (!is_shown_in(s, instance, job->file))
            continue;
        const pgo_cov_source *source =
            pgo_cov_use_source(&s->sources, body_path(instance), viewer->pen.out->err);
        job->is_left_out |= !source;
        if (!source)
            continue;
        if (needs_title)
            s->style->put_title(&viewer->pen);
        needs_title = false;
        if (pgo_cov_prepare_instance(viewer, instance, source))
            pgo_cov_put_view(viewer, instance->name);
        pgo_cov_release_source(&s->sources, body_path(instance));
    }
}

static void put_page(showing *s, listing_job *job, pgo_cov_viewer *viewer, size_t folders_down)
{
    const pgo_cov_show_options *options = &s->options;
    s->style->start_page(&viewer->pen, folders_down);
    if (options->is_chosen) {
        put_chosen_instances(s, job, viewer);
    } else {
        if (options->directory)
            s->style->put_title(&viewer->pen);
        bool is_named = s->jobs.count > 1 || options->directory || options->is_html;
        pgo_cov_put_view(viewer, is_named ? job->file->path : (pgo_str){0});
    }
    pgo_put(viewer->pen.out, s->style->page_end);
}

static void write_page(showing *s, listing_job *job, pgo_cov_viewer *viewer, pgo_failure *err)
{
    pgo_buffer page_path = {.err = err};
    pgo_cov_put_page_path(&page_path, job->file->path, s->style->extension);
    pgo_cov_page page;
    if (pgo_cov_page_open(&page, s->options.directory, pgo_buffer_text(&page_path), err)) {
        viewer->pen.out = &page.output.buffer;
        put_page(s, job, viewer, pgo_cov_folders_down(pgo_buffer_text(&page_path)));
    }
    pgo_cov_page_close(&page);
    pgo_buffer_free(&page_path);
}

static void render(void *context, size_t index, pgo_buffer *out)
{
    showing *s = context;
    listing_job *job = &s->jobs.items[index];
    job->dump.err = out->err;
    pgo_cov_viewer viewer = {
        s->style, &s->sources, {out, s->options.dumps ? &job->dump : NULL, &s->options}};
    const pgo_cov_source *source = pgo_cov_use_source(&s->sources, job->file->path_index, out->err);
    if (!s->options.is_chosen && !(source && pgo_cov_prepare_file(&viewer, job->file, source)))
        job->is_left_out = true;
    else if (s->options.directory)
        write_page(s, job, &viewer, out->err);
    else
        put_page(s, job, &viewer, SIZE_MAX);
    if (source)
        pgo_cov_release_source(&s->sources, job->file->path_index);
    pgo_cov_viewer_free(&viewer);
}

static bool render_to_folder(void *context, unsigned worker, size_t index, pgo_failure *err)
{
    (void)worker;
    render(context, index, &(pgo_buffer){.err = err});
    return pgo_ok(err);
}

static bool has_chosen_instance(const showing *s, const pgo_cov_file *file)
{
    for (size_t i = 0; i < file->instance_count; i++)
        if (is_shown_in(s, file->instances[i], file))
            return true;
    return false;
}

static int by_path(const void *a, const void *b)
{
    return pgo_str_compare(((const listing_job *)a)->file->path,
                           ((const listing_job *)b)->file->path);
}

static bool plan(showing *s, const pgo_cov_files *files, pgo_failure *err)
{
    for (size_t i = 0; i < files->count; i++)
        if (!s->options.is_chosen || has_chosen_instance(s, files->items[i]))
            (void)PGO_PUSH(&s->jobs, err, (listing_job){files->items[i]});
    if (s->options.is_chosen)
        s->jobs.count = pgo_sort_unique(s->jobs.items, s->jobs.count, sizeof(listing_job), by_path);
    return pgo_ok(err);
}

/* Tells of each source only once. */
static void tell_of_source(showing *s, size_t path)
{
    pgo_cov_source *source = &s->sources.items[path];
    if (!source->fault)
        return;
    pgo_note(s->options.observer,
             "error: %s: %s; if the sources lie elsewhere, give -path-equivalence=FROM,TO",
             s->sources.paths[path].data, source->fault);
    free(source->fault);
    source->fault = NULL;
}

static void tell_of_job(showing *s, listing_job *job)
{
    const pgo_observer *observer = s->options.observer;
    for (pgo_str line, rest = pgo_buffer_text(&job->dump); rest.size;) {
        pgo_str_split(rest, '\n', &line, &rest);
        pgo_note(observer, "%.*s", PGO_STR_ARG(line));
    }
    tell_of_source(s, job->file->path_index);
    if (job->is_left_out && !s->options.is_chosen)
        pgo_warn(observer, "The file '%s' isn't covered.", job->file->path.data);
    for (size_t i = 0; job->is_left_out && s->options.is_chosen && i < job->file->instance_count;
         i++)
        if (is_shown_in(s, job->file->instances[i], job->file))
            pgo_warn(observer, "Could not read coverage for '%.*s'.",
                     PGO_STR_ARG(job->file->instances[i]->name));
}

bool pgo_cov_show(pgo_buffer *out, const pgo_coverage *coverage, const pgo_cov_files *files,
                  const pgo_cov_show_options *options)
{
    pgo_failure *err = out->err;
    showing s = {coverage, *options, options->is_html ? &pgo_cov_html_style : &pgo_cov_text_style};
    s.options.shows_only_bits |= coverage->has_only_bits;
    pgo_cov_sources_start(&s.sources, options->local_paths, coverage->programs->paths.count, err);
    if (plan(&s, files, err)) {
        if (!options->directory)
            pgo_put_parts(out, options->threads, s.jobs.count, render, &s);
        else if (pgo_cov_make_directory(options->directory, err) &&
                 pgo_cov_write_index(files, options, err))
            pgo_parallel(options->threads, s.jobs.count, render_to_folder, &s, err);
    }
    for (size_t i = 0; i < s.jobs.count; i++) {
        if (pgo_ok(err))
            tell_of_job(&s, &s.jobs.items[i]);
        pgo_buffer_free(&s.jobs.items[i].dump);
    }
    for (size_t i = 0; i < s.sources.count && pgo_ok(err); i++)
        tell_of_source(&s, i);
    free(s.jobs.items);
    pgo_cov_sources_free(&s.sources);
    return pgo_ok(err);
}
