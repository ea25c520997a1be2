"""Carrying with real compilers. The truth is a fresh profile of the new build."""
import json
import re
from pathlib import Path

import pytest

from support.cfgmap import FIXTURE, carry, counters, records, train
from support.installed import rust_environment
from support.instr import write
from support.tools import RELEASES, clang_command, llvm, pgokit, run

OLD, NEW = ((FIXTURE / f"{name}.cpp.txt").read_text() for name in ("old", "new"))


def build(name, source, *flags, release=22, file="app.cpp"):
    train(name, *clang_command(release, "clang++"), "-O2", "-fprofile-generate", *flags,
          write(file, source))


def complaints(profile, release=22, file="app.cpp"):
    return run(*clang_command(release, "clang++"), "-O2", f"-fprofile-use={profile}", "-c", file,
               "-mllvm", "-no-pgo-warn-mismatch-comdat" + "-weak" * (release > 14) + "=0").stderr


def overlap():
    return json.loads(pgokit("overlap", "--json", "out", "new.profdata").stdout)


def assert_like_fresh(names, tolerance=0.02):
    carried, fresh = counters("out"), counters("new.profdata")
    for name in names:
        assert carried[name] == pytest.approx(fresh[name], abs=tolerance * max(fresh[name])), name


@pytest.mark.parametrize("release", RELEASES)
def test_the_next_release_of_a_program(release):
    build("old", OLD, release=release)
    build("new", NEW, release=release)
    account = json.loads(carry("--json").stdout)
    assert "mismatch" in complaints("old.profdata", release) and not complaints("out", release)

    old, carried, fresh = map(records, ("old.profdata", "out", "new.profdata"))
    assert carried["_Z9untouchedi"] == old["_Z9untouchedi"] and carried["main"] == old["main"]
    assert carried["_Z6digesti"] == old["_Z8checksumi"]
    assert carried.keys() == fresh.keys()
    measure = "_Z7measureRK5Shapei"  # has a new condition, whose odds can only be guessed
    assert_like_fresh(fresh.keys() - {measure})
    assert_like_fresh([measure], 0.1)
    assert not any(counters("out")["_Z5neveri"])
    shares = overlap()
    assert min(shares[kind]["overlap"] for kind in ("call_targets", "memop_sizes")) > 0.99

    def names(fate):
        return {f["demangled"] for f in account[fate]}
    assert {"untouched(int)", "main"} <= names("kept")
    assert names("mended") == {"measure(Shape const&, int)"}
    assert names("renamed") == {"checksum(int)", "parse(int)", "Square::area(int) const"}
    assert names("inferred") == {"sometimes(int)"} and account["dropped"] == []
    assert sum(account[f"{fate}_share"] for fate in ("kept", "mended", "renamed")) == \
        pytest.approx(1)
    assert account["total"] == sum(map(sum, counters("old.profdata").values()))


@pytest.mark.parametrize("flags", ["-O0", "-g -flto=thin -fuse-ld=lld",
                                   "-mllvm -enable-vtable-value-profiling",
                                   "-mllvm -pgo-temporal-instrumentation"])
def test_unchanged_code_gets_the_old_profile(flags):
    build("old", OLD, *flags.split())
    assert carry(new="old").stdout.startswith("Carried 100% of ")
    before, after = (llvm("merge", "--text", "--keep-vtable-symbols", profile).stdout
                     for profile in ("old.profdata", "out"))
    assert before == after and "untouched" in after


@pytest.mark.parametrize("old, new", [(RELEASES[0], RELEASES[-1]), (22, 14)])
def test_another_compiler(old, new):
    build("old", OLD, release=old)
    build("new", OLD, release=new)
    carry()
    assert not complaints("out", new)
    assert_like_fresh(counters("new.profdata"), 0.005)


def test_other_counters_debug_information_and_another_file():
    build("old", OLD)
    build("new", OLD, "-g", "-mllvm", "-pgo-instrument-entry", file="moved.cpp")
    assert "parse(int) [app.cpp], now in moved.cpp" in carry().stdout
    assert not complaints("out", file="moved.cpp")
    assert ":entry_first" in pgokit("merge", "--text", "out").stdout
    assert_like_fresh(counters("new.profdata"), 0.001)


def program(body):
    return f"""volatile int a, b, c;
        extern "C" __attribute__((noinline)) void work(int n) {{ {body} }}
        int main() {{ for (int n = 0; n < 1000; n++) work(n); }}"""


def test_branches_that_change_places_under_the_same_hash():
    build("old", program("if (n % 10 == 0) { a = 1; a = b; } else { c = n * 3; c = 7; }"))
    build("new", program("if (n % 10 != 0) { c = n * 3; c = 7; } else { a = 1; a = b; }"))
    carry()
    assert records("old.profdata")["work"][0] == records("new.profdata")["work"][0]
    assert counters("out")["work"] == counters("new.profdata")["work"]


def test_a_function_that_was_written_anew_is_left_out():
    build("old", program("if (n % 10 == 0) a = 1;"))
    build("new", program("for (int i = n; i > 2; i /= 3) if (i & 4) b = i; else if (c < i) c = 5;"))
    assert "work: changed too much" in carry().stdout
    assert "work" not in records("out") and not complaints("out")


UNUSUAL = r"""#include <coroutine>
#include <csetjmp>
volatile int sink;
struct Task { struct promise_type {
    Task get_return_object() { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
    std::suspend_always initial_suspend() { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() {}
}; std::coroutine_handle<> handle; };
__attribute__((noinline)) Task steps(int n) {
    for (int i = 0; i < n; i++) { if (i % 3) co_await std::suspend_always{}; else sink = i; }
}
std::jmp_buf escape;
__attribute__((noinline)) int interpret(const char *code) {
    static void *cases[] = {&&stop, &&add, &&twice};
    int sum = 0;
    goto *cases[*code++];
add: sum += sink; goto *cases[*code++];
twice: sink = 2 * sum; asm goto("# ; label %%x" :::: stop); goto *cases[*code++];
stop: return sum;
}
__attribute__((noinline)) void größe(int n) { if (n % 50 == 0) std::longjmp(escape, 1); sink = n; }
int main() {
    for (volatile int n = 1; n < 400; n = n + 1) {
        if (!setjmp(escape)) größe(interpret(n % 4 ? "\1\1\2" : "\2") * 0 + n);
        auto task = steps(n % 20).handle;
        while (!task.done()) task.resume();
        task.destroy();
    }
}"""


def test_coroutines_computed_gotos_and_long_jumps():
    build("old", UNUSUAL, "-std=c++20")
    build("new", UNUSUAL, "-std=c++20", "-mllvm", "-pgo-instrument-entry")
    carry()
    assert_like_fresh(counters("new.profdata"), 0.03)


def test_the_exceptions_of_windows():
    source = write("app.cpp", "struct A { ~A(); }; void g(int); void (*p)(); int f(int n) {"
                   "A a; try { g(n); } catch (int) { p(); } catch (...) {} return n; }")
    command = [*clang_command(), "--target=x86_64-windows-msvc", "-O2", "-c", source]
    pgokit("map", "-o", "new.map", "--", *command, "-fprofile-generate")
    listing = run(*command, "-fprofile-generate", "-S", "-emit-llvm", "-o-").stdout
    count = int(re.search(r'__profc_.*? = .*?\[(\d+) x i64', listing)[1])
    hash = re.search(r"__profd_.*?} { i64 \S+, i64 (\d+)", listing)[1]
    write("old.profdata", f":ir\n?f@@YAHH@Z\n{hash}\n{count}\n" + "5\n" * count)
    write("old.map", Path("new.map").read_bytes())
    carry()
    assert counters("out") == {"?f@@YAHH@Z": [5] * count}
    assert run(*command, "-fprofile-use=out").stderr == ""


def test_check_points_to_carry_where_it_helps():
    build("old", OLD)
    build("new", NEW)
    carry()
    assert "'pgokit carry'" in pgokit("check", "old.profdata", "--binary=new").stdout
    assert "carry" not in pgokit("check", "out", "--binary=new", "--min-match=100").stdout
    assert json.loads(pgokit("check", "old.profdata", "--binary=new", "--json").stdout)["can_carry"]


RUST = """
mod text {
    #[inline(never)]
    pub fn weigh<T: Copy + Into<u64>>(items: &[T]) -> u64 {
        let mut sum = 0;
        for &item in items {
            let value: u64 = item.into();
            //CHECK
            if value % 7 == 0 { sum += std::hint::black_box(value) } else { sum ^= 5 }
        }
        sum
    }
}
#[inline(never)]
fn bytes(n: u8) -> u64 { text::weigh(&[n; 3][..std::hint::black_box(3)]) }
#[inline(never)]
fn numbers(n: u32) -> u64 { text::weigh(&[n * 7; 40][..std::hint::black_box(40)]) }
fn main() {
    for n in 0..std::hint::black_box(200) { std::hint::black_box(bytes(n) + numbers(n as u32)); }
}
"""


def test_rust_with_new_symbols_in_several_modules():
    env = rust_environment()
    rustc = [env["RUSTC"], "-O", "-Ccodegen-units=4", "app.rs"]
    if "ir-dump-directory" not in run(env["RUSTC"], "-Cllvm-args=--help-hidden", env=env).stdout:
        pytest.skip("this rustc is older than 1.78")
    changed = RUST.replace("//CHECK", 'if value == 99999 { println!("large"); continue }')
    for name, source in ("old", RUST), ("new", changed):
        write("app.rs", source)
        train(name, *rustc, "-C", "profile-generate", f"-Cmetadata={name}", env=env)
    carry()
    weighing = [name for name in counters("new.profdata") if "weigh" in name]
    assert len(weighing) == 2 and not set(weighing) & set(counters("old.profdata"))
    assert_like_fresh(weighing)
    assert run(*rustc, "-Cmetadata=new", f"-Cprofile-use={Path('out').resolve()}", "--emit=obj",
               "-Cllvm-args=-pgo-warn-missing-function", "--emit=link", env=env).stderr == ""
