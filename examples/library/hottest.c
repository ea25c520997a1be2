/* Prints the ten hottest functions of any profile, or all that is known of the named one.
 *
 *     cc hottest.c $(pkg-config --cflags --libs pgokit) -o hottest
 *     ./hottest PROFILE [FUNCTION]
 */
#include <pgokit/pgokit.h>

#include <inttypes.h>
#include <stdio.h>

static void print_calls(const pgo_profile_body *body)
{
    for (size_t i = 0; i < body->call_count; i++)
        printf("%12" PRIu64 "   calls of %s\n", body->calls[i].count, body->calls[i].target);
    for (const pgo_profile_body *callee = body->inlined; callee; callee = callee->next)
        print_calls(callee);
}

int main(int argc, char **argv)
{
    if (argc != 2 && argc != 3) {
        fprintf(stderr, "usage: hottest PROFILE [FUNCTION]\n");
        return 2;
    }
    pgo_error err = {0};
    pgo_profile *profile = pgo_profile_open(argv[1], &err);
    pgo_iterator *functions =
        argc == 3 ? pgo_profile_find(profile, argv[2], &err) : pgo_profile_walk(profile, &err);
    const pgo_profile_function *f;
    for (int shown = 0; shown < 10 && (f = pgo_iterator_next(functions, &err)); shown++) {
        printf("%12" PRIu64 " %s\n", f->total, f->context);
        if (argc == 3)
            print_calls(f->body);
    }
    pgo_iterator_close(functions);
    pgo_profile_close(profile);
    if (err.status != PGO_OK)
        fprintf(stderr, "hottest: %s\n", err.message);
    return err.status != PGO_OK;
}
