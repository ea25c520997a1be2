/* Converts today's recording of a service, and adds it to its profile with twice the weight.
 *
 *     cc refresh.c $(pkg-config --cflags --libs pgokit) -o refresh
 *     ./refresh BINARY RECORDING TODAY_PROFILE OLD_PROFILE NEW_PROFILE
 */
#include <pgokit/pgokit.h>

#include <stdio.h>

static void print_message(void *context, pgo_severity severity, const char *text)
{
    fprintf((FILE *)context, "%s: %s\n", severity == PGO_WARNING ? "warning" : "note", text);
}

int main(int argc, char **argv)
{
    if (argc != 6) {
        fprintf(stderr, "usage: refresh BINARY RECORDING TODAY_PROFILE OLD_PROFILE NEW_PROFILE\n");
        return 2;
    }
    const char *recording = argv[2], *today = argv[3];
    pgo_error err = {0};
    pgo_observer observer = {.message = print_message, .context = stderr};

    pgo_convert_options converting = {.size = sizeof converting, .observer = &observer};
    pgo_convert(argv[1], &recording, 1, today, &converting, &err);

    pgo_merge_options merging = {.size = sizeof merging, .observer = &observer};
    pgo_merger *merger = pgo_merger_new(&err);
    pgo_merger_add(merger, today, 2, &err);
    pgo_merger_add(merger, argv[4], 1, &err);
    pgo_merger_write(merger, argv[5], &merging, &err);
    pgo_merger_free(merger);

    if (err.status != PGO_OK)
        fprintf(stderr, "refresh: %s\n", err.message);
    return err.status != PGO_OK;
}
