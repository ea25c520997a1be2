/* Does what its arguments say, in order. The runtime's tests instrument it. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../../runtime/include/pgokit_rt.h"

#define KEPT __attribute__((noinline))
#define CHECK(condition) ((condition) ? (void)0 : _exit(__LINE__ % 100 + 100))

void work(void), target(void), late_target(void), call(void (*callee)(void));
void in_child(void), choose(int a, int b);

static volatile int effect;
static void (*volatile pointer)(void) = target;
static char buffer[1 << 20];

/* These make the profile longer than a page, as any real one is. */
#define FILLER(name)                                                                               \
    __attribute__((used)) static void filler_##name(void)                                          \
    {                                                                                              \
    }
#define FOUR(make, name) make(name##0) make(name##1) make(name##2) make(name##3)
#define SIXTEEN(name)                                                                              \
    FOUR(FILLER, name##0) FOUR(FILLER, name##1) FOUR(FILLER, name##2) FOUR(FILLER, name##3)
SIXTEEN(a)
SIXTEEN(b)
SIXTEEN(c)

KEPT void work(void)
{
    effect++;
}

KEPT void target(void)
{
    effect += 2;
}

KEPT void late_target(void)
{
    effect += 3;
}

KEPT void in_child(void)
{
    effect += 4;
}

KEPT void call(void (*callee)(void))
{
    callee();
    effect++;
}

KEPT void choose(int a, int b)
{
    if (a && b)
        effect++;
}

KEPT static void *do_work(void *unused)
{
    for (int i = 0; i < 1000; i++) {
        work();
        call(pointer);
    }
    return unused;
}

KEPT static void copy_all_sizes(void)
{
    for (volatile size_t size = 0; size < 700; size++)
        memcpy(buffer, buffer + 1000, size);
}

static void fork_three(void)
{
    for (int i = 0; i < 3; i++)
        if (fork() == 0) {
            in_child();
            exit(0);
        }
    while (wait(NULL) > 0)
        continue;
}

/* Forks, and writes, while another thread counts. */
static void fork_with_threads(void)
{
    pthread_t threads[20];
    for (int i = 0; i < 20; i++) {
        CHECK(!pthread_create(&threads[i], NULL, do_work, NULL));
        fork_three();
    }
    for (int i = 0; i < 20; i++)
        pthread_join(threads[i], NULL);
}

static void save(const char *path, size_t size)
{
    FILE *file = fopen(path, "wb");
    CHECK(file && fwrite(buffer, 1, size, file) == size && !fclose(file));
}

static size_t load(const char *path)
{
    FILE *file = fopen(path, "rb");
    CHECK(file);
    size_t size = fread(buffer + 1, 1, sizeof buffer - 1, file);
    fclose(file);
    return size;
}

/* A new value arrives between the two calls. */
static void write_buffer(const char *path)
{
    size_t size = (size_t)__llvm_profile_get_size_for_buffer();
    call(late_target);
    memset(buffer, 0x5a, sizeof buffer);
    CHECK(!__llvm_profile_write_buffer(buffer));
    for (size_t i = size; i < size + 4096; i++)
        CHECK(buffer[i] == 0x5a);
    save(path, size);
}

/* Every shorter piece of a profile must be refused. */
static void merge_buffer(const char *path)
{
    size_t size = load(path);
    for (size_t cut = 0; cut < size; cut++)
        CHECK(__llvm_profile_merge_from_buffer(buffer + 1, cut));
    int incompatible = __llvm_profile_check_compatibility(buffer + 1, size);
    printf("%d %d\n", incompatible, __llvm_profile_merge_from_buffer(buffer + 1, size));
}

static void use_plugin(const char *path, int closes)
{
    void *library = dlopen(path, RTLD_NOW);
    CHECK(library);
    void (*entry)(void) = (void (*)(void))dlsym(library, "entry");
    CHECK(entry);
    entry();
    if (closes)
        CHECK(!dlclose(library));
}

static void use_object(const char *path, const char *mode, int merge)
{
    FILE *file = fopen(path, mode);
    CHECK(file && !__llvm_profile_set_file_object(file, merge));
}

static void describe(void)
{
    uint64_t version = __llvm_profile_version;
    CHECK(version == __llvm_profile_get_version());
    CHECK(__llvm_profile_magic == __llvm_profile_get_magic());
    CHECK(__llvm_profile_begin_bitmap() <= __llvm_profile_end_bitmap());
    printf("%llx %llx %td %td %td\n", (unsigned long long)__llvm_profile_magic,
           (unsigned long long)version,
           (const char *)__llvm_profile_end_data() - (const char *)__llvm_profile_begin_data(),
           __llvm_profile_end_names() - __llvm_profile_begin_names(),
           __llvm_profile_end_counters() - __llvm_profile_begin_counters());
}

static void print_name(void)
{
    const char *name = __llvm_profile_get_filename();
    printf("%s|%s\n", name, __llvm_profile_get_path_prefix());
    free((void *)name);
}

static void write_file(void)
{
    errno = EDOM;
    int status = __llvm_profile_write_file();
    CHECK(errno == EDOM);
    printf("%d\n", status);
}

static void limit_file_size(const char *bytes)
{
    struct rlimit limit = {strtoul(bytes, NULL, 10), RLIM_INFINITY};
    CHECK(!setrlimit(RLIMIT_FSIZE, &limit));
}

/* Takes "SOFT,HARD,FREE": sets the limits, and leaves that many descriptors free. */
static void use_up_descriptors(const char *numbers)
{
    char *next;
    struct rlimit limit;
    limit.rlim_cur = strtoul(numbers, &next, 10);
    limit.rlim_max = strtoul(next + 1, &next, 10);
    CHECK(!setrlimit(RLIMIT_NOFILE, &limit));
    while (fcntl(STDERR_FILENO, F_DUPFD, 0) >= 0)
        continue;
    for (unsigned long left = strtoul(next + 1, NULL, 10); left; left--)
        CHECK(!close((int)(limit.rlim_cur - left)));
}

static void print_limit_and_free_descriptors(void)
{
    struct rlimit limit;
    CHECK(!getrlimit(RLIMIT_NOFILE, &limit));
    int count = 0;
    for (int fd = 0; fd < (int)limit.rlim_cur; fd++)
        count += fcntl(fd, F_GETFD) < 0;
    printf("%d %d\n", (int)limit.rlim_cur, count);
}

#define ON(name, action)                                                                           \
    if (!strcmp(verb, name)) {                                                                     \
        action;                                                                                    \
        return;                                                                                    \
    }

static void act(const char *verb, const char *noun)
{
    ON("work", do_work(NULL))
    ON("late", call(late_target))
    ON("foreign", call((void (*)(void))getpid))
    ON("sizes", copy_all_sizes())
    ON("choose", choose(noun[0] == '1', noun[1] == '1'))
    ON("signal", raise((int)strtol(noun, NULL, 10)))
    ON("abort", abort())
    ON("_exit", _exit(0))
    ON("exec", execl("/bin/true", "true", (char *)NULL))
    ON("system", CHECK(!system(noun)))
    ON("fork", fork_three())
    ON("threads", fork_with_threads())
    ON("daemon", fork() ? _exit(0) : in_child())
    ON("chdir", CHECK(!chdir(noun)))
    ON("close", CHECK(!close((int)strtol(noun, NULL, 10))))
    ON("limit", limit_file_size(noun))
    ON("limits", use_up_descriptors(noun))
    ON("descriptors", print_limit_and_free_descriptors())
    ON("flush", fflush(stdout))
    ON("plugin", use_plugin(noun, 0))
    ON("visit", use_plugin(noun, 1))
    ON("write", write_file())
    ON("dump", CHECK(!__llvm_profile_dump()))
    ON("dumped", __llvm_profile_set_dumped())
    ON("reset", __llvm_profile_reset_counters())
    ON("name", __llvm_profile_set_filename(*noun ? noun : NULL))
    ON("override", __llvm_profile_override_default_filename(*noun ? noun : NULL))
    ON("where", print_name())
    ON("pid", printf("%d\n", getpid()))
    ON("describe", describe())
    ON("continuous", printf("%d\n", __llvm_profile_is_continuous_mode_enabled()))
    ON("pages", (__llvm_profile_enable_continuous_mode(), __llvm_profile_set_page_size(8192)))
    ON("buffer", write_buffer(noun))
    ON("merge", merge_buffer(noun))
    ON("object", use_object(noun, "wb", 0))
    ON("pool", use_object(noun, "a+b", 1))
    CHECK(!"a known verb");
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        char *noun = strchr(argv[i], '=');
        if (noun)
            *noun++ = 0;
        act(argv[i], noun ? noun : "");
    }
    return 0;
}
