/* Prints what the public library reads, for tests/api/test_library.py.
 *
 *     dump_profile file|memory PROFILE [NAME...]     (no name: the whole walk)
 */
#include "pgokit/pgokit.h"

#include "base/source.h"

#include <stdio.h>

static void print_body(const pgo_profile_body *body, int depth)
{
    printf("%*s%u.%u in %s %" PRIu64 "\n", depth, "", body->site.index, body->site.discriminator,
           body->name, body->total);
    for (const pgo_profile_count *c = body->counts; c < body->counts + body->count_count; c++)
        printf("%*s %u.%u %" PRIu64 "\n", depth, "", c->place.index, c->place.discriminator,
               c->count);
    for (const pgo_profile_call *c = body->calls; c < body->calls + body->call_count; c++)
        printf("%*s %u.%u calls '%s' %" PRIu64 "\n", depth, "", c->place.index,
               c->place.discriminator, c->target, c->count);
    for (const pgo_profile_body *callee = body->inlined; callee; callee = callee->next)
        print_body(callee, depth + 1);
}

static void print_walk(pgo_iterator *walk, pgo_error *err)
{
    for (const pgo_profile_function *f; (f = pgo_iterator_next(walk, err));) {
        printf("%s [%s] hash %" PRIu64 " total %" PRIu64 " max %" PRIu64, f->name, f->context,
               f->hash, f->total, f->max);
        if (f->has_entry)
            printf(" entry %" PRIu64, f->entry);
        puts(f->is_context_sensitive ? " cs" : "");
        print_body(f->body, 1);
        puts("");
    }
    pgo_iterator_close(walk);
}

int main(int argc, char **argv)
{
    if (argc < 3)
        return 2;
    pgo_error err = {0};
    pgo_failure unread = {0};
    pgo_source source = {0};
    pgo_profile *profile;
    if (strcmp(argv[1], "memory") == 0 && pgo_source_open(&source, argv[2], &unread)) {
        pgo_str bytes = pgo_source_head(&source, SIZE_MAX, &unread);
        profile = pgo_profile_open_memory("bytes", bytes.data, bytes.size, &err);
    } else {
        profile = pgo_profile_open(argv[2], &err);
    }
    if (argc == 3)
        print_walk(pgo_profile_walk(profile, &err), &err);
    for (int i = 3; i < argc; i++)
        print_walk(pgo_profile_find(profile, argv[i], &err), &err);
    pgo_profile_close(profile);
    pgo_source_free(&source);
    if (err.status != PGO_OK)
        fprintf(stderr, "%s\n", err.message);
    return err.status != PGO_OK;
}
