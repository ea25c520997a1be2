/* The rules of the public headers: errors, options and lifetimes. */
#include "support/unit.h"

#include "pgokit/pgokit.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <unistd.h>

static const char counted[] = ":ir\nmain\n7\n2\n10\n3\n1\n0\n1\n1\nleaf:4\n\nleaf\n9\n1\n4\n";
static const char sampled[] = "main:30:1\n 1: 10 leaf:10\n 2: leaf:20\n  1: 20\nleaf:5:5\n 1: 5\n";

static void *merged(const char *text, const pgo_merge_options *options, size_t *size,
                    pgo_error *err)
{
    pgo_merger *merger = pgo_merger_new(err);
    pgo_merger_add_memory(merger, "first", text, strlen(text), 1, err);
    pgo_merger_add_memory(merger, "second", text, strlen(text), 2, err);
    void *bytes = pgo_merger_write_memory(merger, size, options, err);
    pgo_merger_free(merger);
    return bytes;
}

static uint64_t total_of(pgo_iterator *walk, pgo_error *err)
{
    uint64_t total = 0;
    for (const pgo_profile_function *f; (f = pgo_iterator_next(walk, err));)
        total += f->total;
    pgo_iterator_close(walk);
    return total;
}

static uint64_t merged_total(const char *text, const char *name, pgo_error *err)
{
    size_t size;
    void *bytes = merged(text, NULL, &size, err);
    pgo_profile *profile = pgo_profile_open_memory("merged", bytes, size, err);
    uint64_t total = total_of(pgo_profile_find(profile, name, err), err);
    pgo_profile_close(profile);
    free(bytes);
    return total;
}

UNIT_TEST(both_kinds_merge_from_memory_to_memory)
{
    pgo_error err = {0};
    assert_int_equal(merged_total(counted, "main", &err), 39);
    assert_int_equal(merged_total(sampled, "leaf", &err), 15);
    assert_int_equal(merged_total(sampled, "absent", &err), 0);
    assert_int_equal(err.status, PGO_OK);
}

UNIT_TEST(after_a_failure_every_call_fails_and_the_first_message_stands)
{
    pgo_error err = {0};
    assert_null(pgo_profile_open_memory("blob", "\1\2\3\0\0\0\0\0", 8, &err));
    pgo_error first = err;
    assert_int_equal(err.status, PGO_UNRECOGNIZED);
    assert_non_null(strstr(err.message, "blob: unrecognized"));
    assert_int_equal(merged_total(counted, "main", &err), 0);
    assert_null(pgo_profile_open("absent", &err));
    assert_null(pgo_profile_walk(NULL, &err));
    assert_false(pgo_merger_add(NULL, "absent", 1, &err));
    assert_false(pgo_merger_write(NULL, "unwritten", NULL, &err));
    assert_false(pgo_convert("absent", NULL, 0, "unwritten", NULL, &err));
    assert_memory_equal(&err, &first, sizeof err);
}

static pgo_status status_of(const char *text, const void *options)
{
    pgo_error err = {0};
    size_t size;
    free(merged(text, options, &size, &err));
    return err.status;
}

UNIT_TEST(options_of_a_newer_caller_pass_while_the_new_fields_are_zero)
{
    struct {
        pgo_merge_options known;
        const char *newer;
    } options = {.known.size = sizeof options};
    assert_int_equal(status_of(counted, &options), PGO_OK);
    options.newer = "set";
    assert_int_equal(status_of(counted, &options), PGO_UNSUPPORTED);
    assert_int_equal(status_of(counted, &(pgo_merge_options){0}), PGO_INVALID);
}

#define OPTIONS(...) (&(pgo_merge_options){sizeof(pgo_merge_options), __VA_ARGS__})

UNIT_TEST(options_that_cannot_apply_are_refused)
{
    assert_int_equal(status_of(sampled, OPTIONS(.sparse = true)), PGO_INVALID);
    assert_int_equal(status_of(sampled, OPTIONS(.compiler = "clang-19")), PGO_INVALID);
    assert_int_equal(status_of(counted, OPTIONS(.compiler = "clang-19")), PGO_OK);
    assert_int_equal(status_of(counted, OPTIONS(.compiler = "tcc")), PGO_INVALID);
    assert_int_equal(status_of(counted, OPTIONS(.format = PGO_FORMAT_GCC)), PGO_INVALID);
    assert_int_equal(status_of(sampled, OPTIONS(.format = PGO_FORMAT_GCC)), PGO_OK);
    assert_int_equal(status_of(counted, OPTIONS(.format = (pgo_output_format)9)), PGO_UNSUPPORTED);
    assert_int_equal(status_of(counted, OPTIONS(.profiled_binary = "app")), PGO_INVALID);
}

static void count_warning(void *context, pgo_severity severity, const char *text)
{
    *(int *)context += severity == PGO_WARNING && strstr(text, "cut: ");
}

UNIT_TEST(an_invalid_input_is_skipped_only_on_request)
{
    pgo_error err = {0};
    int warnings = 0;
    size_t size;
    pgo_merger *merger = pgo_merger_new(&err);
    pgo_merger_add_memory(merger, "whole", counted, strlen(counted), 1, &err);
    pgo_merger_add_memory(merger, "cut", counted, 14, 1, &err);
    pgo_observer observer = {count_warning, NULL, &warnings};
    free(pgo_merger_write_memory(merger, &size, OPTIONS(&observer, .skips_invalid = true), &err));
    assert_int_equal(err.status, PGO_OK);
    assert_int_equal(warnings, 1);
    assert_null(pgo_merger_write_memory(merger, &size, NULL, &err));
    assert_int_equal(err.status, PGO_MALFORMED);
    pgo_merger_free(merger);
}

UNIT_TEST(walks_of_one_profile_are_independent_and_bytes_need_no_alignment)
{
    for (int kind = PGO_PROFILE_INSTRUMENTED; kind <= PGO_PROFILE_SAMPLED; kind++) {
        pgo_error err = {0};
        size_t size;
        char *bytes = merged(kind ? sampled : counted, NULL, &size, &err);
        char *odd = malloc(size + 1);
        pgo_profile *profile =
            pgo_profile_open_memory("odd", memcpy(odd + 1, bytes, size), size, &err);
        assert_int_equal(pgo_profile_kind_of(profile), kind);
        pgo_iterator *early = pgo_profile_find(profile, "leaf", &err);
        pgo_iterator *again = pgo_profile_find(profile, "leaf", &err);
        pgo_iterator *all = pgo_profile_walk(profile, &err);
        assert_int_equal(total_of(pgo_profile_find(profile, "leaf", &err), &err), kind ? 15 : 12);
        assert_int_equal(total_of(all, &err), kind ? 105 : 51);
        assert_int_equal(total_of(early, &err), kind ? 15 : 12);
        assert_int_equal(total_of(again, &err), kind ? 15 : 12);
        pgo_profile_close(profile);
        free(odd);
        free(bytes);
    }
}

/* Whether the bytes were refused, with a message that names them. */
static bool is_refused(const char *bytes, size_t size)
{
    char *exact = memcpy(malloc(size + 1), bytes, size);
    pgo_error err = {0}, later = {0};
    pgo_profile *profile = pgo_profile_open_memory("damaged", exact, size, &err);
    total_of(pgo_profile_find(profile, "main", &err), &err);
    if (profile) {
        total_of(pgo_profile_find(profile, "main", &later), &later);
        assert_int_equal(later.status == PGO_OK, err.status == PGO_OK);
    }
    total_of(pgo_profile_find(profile, "leaf", &err), &err);
    total_of(pgo_profile_walk(profile, &err), &err);
    pgo_profile_close(profile);
    free(exact);
    assert_true(err.status == PGO_OK || strncmp(err.message, "damaged: ", 9) == 0);
    return err.status != PGO_OK;
}

UNIT_TEST(a_look_up_in_damaged_bytes_fails_cleanly)
{
    for (int kind = 0; kind < 2; kind++) {
        pgo_error err = {0};
        size_t size;
        char *bytes = merged(kind ? sampled : counted, NULL, &size, &err);
        for (size_t at = 0; at < size; at++) {
            assert_true(is_refused(bytes, at));
            for (int bit = 1; bit < 256; bit *= 128) {
                bytes[at] ^= bit;
                is_refused(bytes, size);
                bytes[at] ^= bit;
            }
        }
        free(bytes);
    }
}

static void *work(void *sum)
{
    pgo_error err = {0};
    for (int i = 0; i < 20; i++)
        *(uint64_t *)sum += merged_total(i % 2 ? sampled : counted, "main", &err);
    return NULL;
}

UNIT_TEST(threads_with_their_own_objects_do_not_meet)
{
    pthread_t threads[4];
    uint64_t sums[4] = {0};
    for (int i = 0; i < 4; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, work, &sums[i]), 0);
    for (int i = 0; i < 4; i++) {
        pthread_join(threads[i], NULL);
        assert_int_equal(sums[i], 10 * (39 + 90));
    }
}

UNIT_TEST(a_walk_tells_what_is_wrong_with_a_file)
{
    static const char newer[64] = "\xfflprofi\x81\x63";
    const size_t sizes[] = {sizeof newer, 12};
    for (size_t i = 0; i < 2; i++) {
        pgo_error err = {0};
        pgo_profile *profile = pgo_profile_open_memory("blob", newer, sizes[i], &err);
        assert_null(pgo_profile_walk(profile, &err));
        assert_int_equal(err.status, i ? PGO_TRUNCATED : PGO_UNSUPPORTED);
        pgo_profile_close(profile);
    }
}

static void empty_file(void *fd, pgo_severity severity, const char *text)
{
    (void)severity, (void)text;
    assert_int_equal(ftruncate(*(int *)fd, 0), 0);
}

UNIT_TEST(a_conversion_replaces_no_input)
{
    char path[] = "recording-XXXXXX";
    int fd = mkstemp(path);
    assert_int_equal(write(fd, "1234\n", 5), 5);
    const char *binaries[] = {"/proc/self/exe", NULL};
    for (size_t i = 0; i < 2; i++) {
        pgo_error err = {0};
        assert_false(pgo_convert(binaries[i], (const char *[]){path}, 1, path, NULL, &err));
        assert_non_null(strstr(err.message, "would replace this input"));
    }
    unlink(path);
    close(fd);
}

UNIT_TEST(an_executable_that_shrinks_raises_no_signal)
{
    char path[] = "shrinking-XXXXXX";
    int fd = mkstemp(path), self = open("/proc/self/exe", O_RDONLY);
    assert_true(sendfile(fd, self, NULL, INT32_MAX) > 0);
    /* The warning that the package is not used comes before the functions are read. */
    pgo_observer observer = {.message = empty_file, .context = &fd};
    pgo_convert_options options = {.size = sizeof options, .observer = &observer, .dwp = "unused"};
    pgo_error err = {0};
    assert_false(pgo_convert(path, (const char *[]){"/dev/null"}, 1, "unwritten", &options, &err));
    assert_int_equal(lseek(fd, 0, SEEK_END), 0);
    unlink(path);
    close(self);
    close(fd);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(both_kinds_merge_from_memory_to_memory),
        cmocka_unit_test(after_a_failure_every_call_fails_and_the_first_message_stands),
        cmocka_unit_test(options_of_a_newer_caller_pass_while_the_new_fields_are_zero),
        cmocka_unit_test(options_that_cannot_apply_are_refused),
        cmocka_unit_test(an_invalid_input_is_skipped_only_on_request),
        cmocka_unit_test(walks_of_one_profile_are_independent_and_bytes_need_no_alignment),
        cmocka_unit_test(a_look_up_in_damaged_bytes_fails_cleanly),
        cmocka_unit_test(threads_with_their_own_objects_do_not_meet),
        cmocka_unit_test(a_walk_tells_what_is_wrong_with_a_file),
        cmocka_unit_test(a_conversion_replaces_no_input),
        cmocka_unit_test(an_executable_that_shrinks_raises_no_signal),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
