"""The runtime in a process's life, from start-up to exit or unloading, and in odd surroundings."""
import fcntl
import os
import re
import signal
import subprocess
import time
from pathlib import Path

import pytest
from support.runtime import (FRONT_END, IR, MCDC, TEMPORAL, Function, actor, calls, compiled,
                             environment, linked, names, parse, play, plugin, program, read, runs)
from support.tools import ROOT, matching, need, pgokit

COMPACT = {"PGOKIT_PROFILE_FORMAT": "compact"}
WORK = '__attribute__((noinline)) void work(void) { __asm__ volatile(""); }\n'
WAYS = [("p.profraw", {}), ("%m.profraw", {}), ("%cp.profraw", {}), ("%m%c.profraw", {}),
        ("%m.profraw", COMPACT)]


def merged(*inputs):
    """Read by pgokit, which also takes compact files."""
    return parse(pgokit("merge", "--text", *inputs).stdout)


def without_privileges():
    """The words that make even the superuser obey a file's mode."""
    if os.geteuid() != 0:
        return []
    return [need("setpriv"), "--bounding-set=-dac_override,-dac_read_search,-fowner"]


# ---- Start-up ------------------------------------------------------------------------------------

@pytest.mark.parametrize("earlier, variables", [("p.profraw", {}), ("%cp.profraw", {}),
                                                ("p.profraw", COMPACT)])
@pytest.mark.parametrize("ending, status", [("signal=9", -9), ("_exit", 0), ("exec", 0)])
def test_an_earlier_run_does_not_pass_for_one_that_died(earlier, variables, ending, status):
    play(actor(), "work", to=earlier, **variables)
    Path("p.profraw").chmod(0o640)
    play(actor(), ending, status=status)
    assert Path("p.profraw").read_bytes() == b""
    play(actor(), "work")
    assert calls("p.profraw") == runs(1) and Path("p.profraw").stat().st_mode & 0o777 == 0o640


def test_an_earlier_run_behind_a_link_is_emptied_and_a_second_name_is_not():
    play(actor(), "work", to="real")
    os.link("real", "kept")
    play(actor(), "_exit", to="real")
    assert os.path.getsize("real") == 0 and calls("kept") == runs(1)
    os.symlink("kept", "link")
    play(actor(), "_exit", to="link")
    assert os.path.getsize("kept") == 0


def test_a_kill_while_an_emptied_file_is_written_leaves_it_readable():
    for call, nth in ("ftruncate", 2), *(("pwritev", n) for n in range(1, 5)):
        play(actor(), "work")
        play([need("strace"), "-o/dev/null", f"-einject={call}:signal=KILL:when={nth}", actor()],
             "work", status=-9)
        assert read("p.profraw") == {}


def test_descendants_add_to_the_file_under_a_large_environment():
    for _ in range(2):
        play(actor(), f"system={actor()} work", f"system={actor()} work",
             **{f"V{i}": "" for i in range(600)})
        assert calls("p.profraw") == runs(2)


def test_a_new_run_does_not_kill_one_that_has_the_file_mapped():
    play(actor(), f"system=env -u __LLVM_PROFILE_RT_INIT_ONCE LLVM_PROFILE_FILE=p {actor()} work",
         "work", "work", "_exit", to="%cp")
    assert calls("p") == runs(1)


def in_constructor(statement):
    return program(f"""#include <stdlib.h>\n#include <unistd.h>\n{WORK}
        void __llvm_profile_set_filename(const char *);
        __attribute__((constructor(101))) static void early(void) {{ work(); {statement}; }}
        int main(void) {{ work(); }}""", *FRONT_END)


def test_start_up_comes_before_constructors():
    play(actor(), "work")
    play(in_constructor("abort()"), status=-6)
    assert os.path.getsize("p.profraw") == 0
    play(in_constructor("abort()"), to="%ckilled", status=-6)
    play(in_constructor("exit(0)"), to="exited")
    play(in_constructor('chdir("/")'), to="moved")
    counts = [read(name)["work"].counters for name in ("killed", "exited", "moved")]
    assert counts == [[1], [1], [2]]


@pytest.mark.parametrize("statement", ['__llvm_profile_set_filename("chosen")',
                                       'setenv("LLVM_PROFILE_FILE", "chosen", 1)'])
def test_a_constructor_may_still_choose_the_name(statement):
    for _ in range(2):
        play(in_constructor(statement))
    assert names() == ["chosen"] and read("chosen")["work"].counters == [2]


@pytest.mark.parametrize("parent, child, variables", [
    ({}, {"archive": None}, {}), ({}, {"archive": None}, COMPACT), ({"archive": None}, {}, {})])
def test_processes_and_libraries_with_compiler_rt_share_the_file(parent, child, variables):
    starter = program(f"""#include <stdlib.h>\n#include <dlfcn.h>\n{WORK}
        int main(int argc, char **argv) {{
            for (int i = 0; i < 3; i++) system(argv[1]);
            void *library = dlopen(argv[2], RTLD_NOW);
            ((void (*)(void))dlsym(library, "entry"))();
            dlclose(library);
            work();
        }}""", *IR, **parent)
    for _ in range(2):
        play(starter, program(WORK + "int main(void) { work(); }", *IR, **child),
             plugin("first", **child), **variables)
        assert names() == ["p.profraw"]
        assert [read(".")[name].counters for name in ("work", "first")] == [[4], [7]]


# ---- Exit and unloading --------------------------------------------------------------------------

@pytest.mark.parametrize("to, variables", WAYS)
@pytest.mark.parametrize("is_instrumented", [True, False])
def test_calls_from_the_destructors_of_other_modules_are_counted(to, variables, is_instrumented):
    lowest = program("""void (*callbacks[2])(void);
        __attribute__((destructor)) static void last(void) { callbacks[0](); callbacks[1](); }""",
                     *IR, link=("-shared",))
    joining = """extern void (*callbacks[])(void);
        __attribute__((noinline)) void NAME(void) { __asm__ volatile(""); }
        void (*volatile NAME_pointer)(void) = NAME;
        __attribute__((noinline)) void NAME_caller(void) { NAME_pointer(); __asm__ volatile(""); }
        __attribute__((constructor)) static void join(void) { (callbacks[N] = NAME_caller)(); }"""
    middle = program(joining.replace("NAME", "in_library").replace("[N]", "[0]"), *IR,
                     link=("-shared", lowest))
    source = joining.replace("NAME", "in_program").replace("[N]", "[1]") + "int main(void) {}"
    link = "-Wl,--no-as-needed", middle, lowest
    if is_instrumented:
        play(program(source, *IR, link=link), to=to, **variables)
        assert merged(".")["in_program_caller"] == Function([2], [], [{"in_program": 2}])
    else:
        play(linked(compiled(source), *link, "-noprofilelib", archive=None), to=to, **variables)
    assert merged(".")["in_library_caller"] == Function([2], [], [{"in_library": 2}])


def test_a_library_is_written_when_the_next_ones_constructor_exits():
    first = plugin("first")
    second = program("""void entry(void), exit(int);
        __attribute__((constructor)) static void leave(void) { entry(); exit(0); }""", *IR,
                     link=("-shared", first))
    play(actor(link=("-Wl,--no-as-needed", second)))
    assert read("p.profraw")["first"].counters == [7]


def test_a_crash_in_a_librarys_destructor_does_not_cost_the_programs_run():
    library = compiled("__attribute__((destructor)) static void die(void) { __builtin_trap(); }")
    crashing = linked(library, "-shared", "-noprofilelib", archive=None)
    assert subprocess.run([actor(link=("-Wl,--no-as-needed", crashing)), "work"],
                          env=environment("p.profraw")).returncode < 0
    assert calls("p.profraw") == runs(1)


@pytest.mark.parametrize("kind", ["-pie", "-no-pie"])
def test_a_leak_checker_that_ends_the_process_does_not_cost_the_run(kind):
    leak = compiled("""void *malloc(unsigned long), *volatile lost;
        __attribute__((constructor)) static void leak(void) {
            for (int i = 0; i < 9; i++) lost = malloc(99);
        }""")
    result = play(actor(link=(leak, kind, "-fsanitize=address")), f"plugin={plugin('first')}",
                  "work", status=1, complaint=True, ASAN_OPTIONS="detect_leaks=1")
    assert "LeakSanitizer" in result.stderr
    assert calls("p.profraw") == runs(1) and read("p.profraw")["first"].counters == [7]


def test_a_file_object_is_written_before_a_destructor_can_close_it():
    play(program(f"""#include <stdio.h>\nextern "C" {{ {WORK}
        int __llvm_profile_set_file_object(FILE *, int); }}
        struct Owner {{ FILE *file = fopen("own", "wb"); ~Owner() {{ fclose(file); }} }} owner;
        int main() {{ work(); return __llvm_profile_set_file_object(owner.file, 0); }}""",
                 *FRONT_END, "-xc++", "-fno-exceptions"))
    assert names() == ["own"] and read("own")["work"].counters == [1]


RELOADER = """
#include <dlfcn.h>
#include <fcntl.h>
#include <malloc.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>
static void *idle(void *unused) { pause(); return unused; }
int main(int argc, char **argv) {
    pthread_t thread;
    if (argc > 2) pthread_create(&thread, 0, idle, 0), usleep(50000);
    for (int i = 1; i <= 60; i++) {
        void *library = dlopen(argv[1], RTLD_NOW);
        ((void (*)(void))dlsym(library, "entry"))();
        dlclose(library);
        char pages[99] = "";
        int fd = open("/proc/self/statm", O_RDONLY);
        read(fd, pages, sizeof pages - 1);
        close(fd);
        long size, resident, of_files;
        sscanf(pages, "%ld %ld %ld", &size, &resident, &of_files);
        if (i % 20 == 0)
            printf("%ld,%d,%zu,%ld\\n", size, fd, mallinfo2().uordblks, resident - of_files);
    }
}"""


def library_with_values(sites):
    """Its entry records 40 values at each site. The module's own memory holds those of 200."""
    targets = "".join(f"static void t{i}(void) {{}}" for i in range(40))
    table = ",".join(f"t{i}" for i in range(40))
    return program(f"""{targets} void (*volatile table[])(void) = {{{table}}};
        const char *__llvm_profile_get_path_prefix(void);
        void entry(void) {{
            __llvm_profile_get_path_prefix();
            for (int i = 0; i < 40; i++) {{ {"table[i]();" * sites} }}
        }}""", *IR, "-O0", "-mllvm", "-vp-static-alloc=false", link=("-shared",))


def uninstrumented(source, *link):
    return linked(compiled(source, "-w"), *link, "-noprofilelib", archive=None)


@pytest.mark.parametrize("to", ["%m.profraw", "%m%c.profraw"])
@pytest.mark.parametrize("sites, host, threads", [
    (1, (), True), (400, (), False), (400, IR, True), (400, (), True)])
def test_unloading_leaks_nothing(to, sites, host, threads):
    reloader = program(RELOADER, *host, "-w") if host else uninstrumented(RELOADER)
    said = play(reloader, library_with_values(sites), *["thread"] * threads, to=to).stdout
    _, second, third = ([int(word) for word in line.split(",")] for line in said.split())
    addresses, descriptors, heap, pages = (now - before for before, now in zip(second, third))
    assert descriptors == heap == 0
    assert pages < 200  # the kernel's count is approximate; twenty leaks would be 1,200
    assert addresses == 0 or (sites > 200 and threads and not host)
    assert [sum(site.values()) for site in read(".")["entry"].sites] == [60 * 40] * sites


@pytest.mark.parametrize("threads", [False, True])
def test_a_library_that_freed_its_values_at_exit_still_counts_late_calls(threads):
    late = program("""void (*hook)(void);
        __attribute__((destructor)) static void last(void) { hook(); }""", *IR, link=("-shared",))
    host = uninstrumented("""#include <pthread.h>
        extern void (*hook)(void); void entry(void); void *pause(void *);
        int main(int argc, char **argv) {
            pthread_t thread;
            if (argc > 1) pthread_create(&thread, 0, pause, 0);
            hook = entry, entry();
        }""", library_with_values(400), late)
    play(host, *["thread"] * threads, to="%m.profraw")
    assert [sum(site.values()) for site in read(".")["entry"].sites] == [2 * 40] * 400


@pytest.mark.parametrize("to", ["%m.profraw", "%m%c.profraw"])
def test_threads_go_on_in_a_library_that_frees_its_values_at_exit(to):
    slow = uninstrumented("""int usleep(unsigned);
        __attribute__((destructor)) static void last(void) { usleep(5000); }""", "-shared")
    host = uninstrumented("""#include <pthread.h>
        void entry(void);
        static void *spin(void *unused) { for (;;) entry(); }
        int main(void) {
            pthread_t thread;
            entry();
            for (int i = 0; i < 2; i++) pthread_create(&thread, 0, spin, 0);
        }""", library_with_values(400), slow)
    for _ in range(10):
        play(host, to=to)
    assert min(sum(site.values()) for site in read(".")["entry"].sites) >= 10 * 40


# ---- Directories and modes -----------------------------------------------------------------------

@pytest.mark.parametrize("to, variables", WAYS)
def test_a_relative_name_means_the_directory_of_the_start(to, variables):
    Path("away").mkdir()
    play(actor(), "work", "chdir=away", "fork", f"plugin={plugin('first')}", to=f"out/{to}",
         PGOKIT_FORK="once", **variables)
    functions = merged("out")
    assert [functions[f].counters for f in ("work", "in_child", "first")] == [[1000], [3], [7]]
    assert names("away") == []


def test_a_name_from_the_program_means_the_directory_of_that_moment():
    Path("a/b").mkdir(parents=True)
    said = play(actor(), "chdir=a", "name=x/p", "where", "chdir=b", "where", "work").stdout
    assert said == f"x/p|x/\n{Path.cwd()}/a/x/p|{Path.cwd()}/a/x/\n" and calls("a/x/p") == runs(1)


@pytest.mark.parametrize("change", ["mv ../start ../renamed", "rmdir ../start",
                                    "chmod 500 ../start"])
def test_the_working_directory_serves_when_that_of_the_start_cannot(change):
    for name in "start", "away":
        Path(name).mkdir()
    play(["env", "-C", "start", *without_privileges(), actor()], "work", "chdir=../away",
         f"system={change}")
    assert calls("away/p.profraw") == runs(1)


@pytest.mark.parametrize("to, variables", WAYS)
@pytest.mark.parametrize("tracing", [[], ["-einject=linkat:error=EPERM"]])
def test_a_umask_cannot_shut_out_the_owner(to, variables, tracing):
    command = [need("strace"), "-o/dev/null", *tracing, *without_privileges(), "sh", "-c",
               f"umask 0777; exec {actor()} work"]
    for _ in range(2):
        play(command, to=f"a/b/{to}", **variables)
    assert merged("a")["work"].counters == [2000 if "%m" in to else 1000]
    assert {path.stat().st_mode & 0o777 for path in Path("a/b").iterdir()} == {0o600}


@pytest.mark.parametrize("to, variables", [way for way in WAYS if "%m" in way[0]])
def test_a_user_who_may_not_write_a_pool_gets_another(to, variables):
    play(actor(), "work", to=to, **variables)
    next(Path().glob("*.profraw")).chmod(0o444)
    for _ in range(3):
        play([*without_privileges(), actor()], "work", to=to, **variables)
    assert len(list(Path().glob("*.profraw"))) == 2 and merged(".")["work"].counters == [4000]


# ---- Scarce resources ----------------------------------------------------------------------------

@pytest.mark.parametrize("to, variables", WAYS)
@pytest.mark.parametrize("soft, hard, free", [(64, 64, 0), (64, 64, 1), (64, 64, 2), (0, 64, 0),
                                              (4, 4, 1), (3, 3, 0)])
def test_scarce_descriptors_cost_no_run(to, variables, soft, hard, free):
    words = f"limits={soft},{hard},{free}", "work", "write", "descriptors", "reset", "work"
    for _ in range(2):
        assert play(actor(), *words, to=f"a/{to}", **variables).stdout == f"0\n{soft} {free}\n"
    times = 2 if "%m" in to else 1
    functions = merged("a")
    assert functions["work"].counters == [(1000 if "%c" in to else 2000) * times]
    assert functions["call"].sites == [{"target": 2000 * times}]


@pytest.mark.parametrize("to, variables", [*WAYS, ("%h/%p", {}), ("/dev/null/p", {})])
def test_a_write_needs_little_stack(to, variables):
    """The handler's stack is painted, and what the runtime used of it is measured."""
    built = program(f"""#include <signal.h>\n#include <stdio.h>\n#include <string.h>\n{WORK}
        int __llvm_profile_dump(void);
        void (*volatile pointer)(void) = work;
        static char stack[65536], *top;
        static void handle(int number) {{
            top = __builtin_frame_address(0);
            __llvm_profile_dump();
        }}
        int main(void) {{
            memset(stack, 0x5a, sizeof stack);
            sigaltstack(&(stack_t){{stack, 0, sizeof stack}}, 0);
            struct sigaction action = {{.sa_handler = handle, .sa_flags = SA_ONSTACK}};
            sigaction(SIGTERM, &action, 0);
            pointer();
            raise(SIGTERM);
            dprintf(1, "%td", top - (stack + strspn(stack, "Z")));
            __builtin_trap();
        }}""", *IR)
    for _ in range(2):
        result = subprocess.run([built], env=environment(to, **variables), capture_output=True)
        assert 0 < int(result.stdout) <= 2560
    assert to.startswith("/dev") or merged(".")["work"].counters[0] >= 1


# ---- Waiting -------------------------------------------------------------------------------------

def start_and_wait_for_exit(*words, to):
    """Returns once the program has printed its id, and is held up in the runtime."""
    process = subprocess.Popen([actor(), *words, "pid", "flush"], env=environment(to),
                               stdout=subprocess.PIPE)
    process.stdout.readline()
    time.sleep(0.2)
    assert process.poll() is None
    return process


def test_a_held_lock_is_awaited_but_does_not_keep_signals_out():
    play(actor(), "work", to="%m.profraw")
    with open(names()[0], "r+b") as pool:
        fcntl.lockf(pool, fcntl.LOCK_EX)
        patient, ended = (start_and_wait_for_exit("work", to="%m.profraw") for _ in range(2))
        ended.terminate()
        assert ended.wait(60) == -signal.SIGTERM and patient.poll() is None
    assert patient.wait(60) == 0 and calls(".") == runs(2)


def test_a_pipe_is_awaited_but_does_not_keep_signals_out():
    os.mkfifo("pipe")
    unopened = start_and_wait_for_exit(to="pipe")
    unopened.terminate()
    assert unopened.wait(60) == -signal.SIGTERM
    patient = start_and_wait_for_exit("work", to="pipe")
    with open("pipe", "rb") as pipe:
        Path("read").write_bytes(pipe.read())
    assert patient.wait(60) == 0 and calls("read") == runs(1)

    reader = os.open("pipe", os.O_RDONLY | os.O_NONBLOCK)
    fcntl.fcntl(reader, fcntl.F_SETPIPE_SZ, 4096)
    unread = start_and_wait_for_exit(to="pipe")
    unread.terminate()
    assert unread.wait(60) == -signal.SIGTERM
    patient = start_and_wait_for_exit("work", to="pipe")
    os.read(reader, 4096)
    os.set_blocking(reader, True)
    with open(reader, "rb") as pipe:
        Path("read").write_bytes(pipe.read())
    assert patient.wait(60) == 0 and calls("read") == runs(1)


# ---- System calls --------------------------------------------------------------------------------

def documented_calls():
    """The rows of the manual's table."""
    manual = (ROOT / "docs/reference/runtime.md").read_text()
    section = manual.split("## System calls")[1].split("\n## ")[0]
    return [set(re.findall(r"`(\w+)`", row.split("|")[2])) for row in section.splitlines()
            if row.startswith("| ") and "`" in row.split("|")[2]]


def test_the_manual_lists_every_system_call_in_the_source():
    source = "".join(path.read_text() for path in matching(ROOT, "runtime/*/*.c"))
    made = set(re.findall(r"(?:PGO_RT_(?:WIDE_)?CALL\(|SYS_)(\w+)", source))
    through_libc, on_32_bits = {"clone", "exit", "write", "brk"}, {"mmap2", "geteuid32"}
    assert set.union(*documented_calls()) == (made - on_32_bits) | through_libc


@pytest.mark.parametrize("to, variables, flags, words, rows", [
    *((to, variables, IR, [], 1) for to, variables in WAYS), ("a/b/%p", {}, MCDC, [], 1),
    ("p", {}, FRONT_END, [], 1), ("%m", {}, TEMPORAL, [], 1), ("%h%m", {}, IR, [], None),
    ("/dev/null/p", {}, IR, [], None), ("%m", {}, IR, ["limits=0,64,0"], None)])
def test_a_seccomp_filter_from_the_manual_lets_a_run_through(to, variables, flags, words, rows):
    """The first row must be enough for an ordinary run. Any other call kills the process."""
    allowed = set.union(*documented_calls()[:rows]) | {"exit_group", "brk"}
    rules = "".join(f"BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_{name}, 0, 1), "
                    "BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW)," for name in sorted(allowed))
    sandbox = compiled(f"""#include <linux/filter.h>\n#include <linux/seccomp.h>
        #include <stdlib.h>\n#include <sys/prctl.h>\n#include <sys/syscall.h>
        static struct sock_filter rules[] = {{BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0), {rules}
                                             BPF_STMT(BPF_RET, SECCOMP_RET_KILL_PROCESS)}};
        static void confine(void) {{
            struct sock_fprog filter = {{sizeof rules / sizeof *rules, rules}};
            void *volatile first = malloc(1); /* libc's own calls come now */
            if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) || prctl(PR_SET_SECCOMP, 2, &filter))
                abort();
        }}
        __attribute__((used, section(".preinit_array"))) static void (*hook)(void) = confine;""")
    for _ in range(2):
        result = subprocess.run([actor(*flags, link=(sandbox,)), "work", *words],
                                env=environment(to, **variables), capture_output=True)
        assert result.returncode == 0
    if not to.startswith("/dev"):
        assert merged(".")["work"].counters == [2000 if re.search("%[mp]", to) else 1000]
