"""The runtime under each linker, wherever it stands on the link line, and under rustc."""
import re
import shlex
import shutil
import struct
import subprocess
from pathlib import Path

import pytest
from support.installed import rust_environment
from support.runtime import (ACTOR, ARCHIVE, FRONT_END, IR, MCDC, VIRTUAL, VTABLES, actor, as_text,
                             calls, compiled, environment, linked, names, parse, play, plugin,
                             program, read, runs)
from support.tools import ALL_COMPILERS, BUILD, ROOT, clang, need, pgokit, run

SCRIPT = f"-Wl,-T,{BUILD / 'pgokit_rt.ld'}"
LINKERS = ["ld.bfd", "ld.gold", "ld.mold", "ld.lld-14", "ld.lld-22"]
if ALL_COMPILERS:
    LINKERS += ["ld.lld-13", "ld.lld-15", "ld.lld-16", "ld.lld-19"]


@pytest.fixture(params=LINKERS)
def linker(request):
    return f"--ld-path={need(request.param)}"


@pytest.mark.parametrize("name, kind", [
    (name, kind) for name in LINKERS for kind in ("-pie", "-no-pie", "-static", "-static-pie")
    if (name, kind) != ("ld.gold", "-static-pie")])  # which gold cannot link
def test_kinds_of_executable(name, kind):
    built = actor(link=(f"--ld-path={need(name)}", kind, "-Wl,--gc-sections"))
    play(built, "work", to="out/%m.profraw")
    play(built, "work", "dump", "signal=9", to="out/%m%c.profraw", status=-9)
    assert calls("out") == runs(2)


def test_what_the_compiler_did_not_define_is_absent(linker):
    library = plugin("first", *FRONT_END, link=(linker,))
    play(actor(*FRONT_END, link=(linker, "-pie")), "work", f"plugin={library}", to=None)
    assert names() == ["default.profraw"]
    assert calls(".")[0] == 1000 and read(".")["first"].counters == [7]
    play(actor(*IR, "-mllvm", "-vp-static-alloc=false", link=(linker, "-pie")), "work")
    assert calls("p.profraw") == runs(1)


def test_a_name_compiled_into_a_later_archive(linker):
    run("ar", "rc", "libmain.a", compiled("int main(void) {}", "-fprofile-instr-generate=named"))
    clang(linker, "-u__llvm_profile_runtime", ARCHIVE, "libmain.a", "-o", "a")
    play("./a", to=None)
    assert read("named")["main"].counters == [1]


def test_constructors_and_destructors_of_every_priority_are_counted(linker):
    play(program("""
        extern "C" __attribute__((noinline)) void work() { __asm__ volatile(""); }
        struct Global { Global() { work(); } ~Global() { work(); } };
        Global plain, early __attribute__((init_priority(101)));
        __attribute__((destructor)) void sooner() { work(); }
        __attribute__((destructor(101))) void later() { work(); }
        int main() { static Global local; }""", *FRONT_END, "-xc++", "-fno-exceptions",
                 "-fno-threadsafe-statics", link=(linker,)))
    assert read("p.profraw")["work"].counters == [8]


def with_later_archive(*flags, link=(), source=ACTOR):
    later = compiled("void later(int a, int b) { if (a && b) later(0, 0); }", *flags)
    run("ar", "rc", "liblater.a", later)
    caller = compiled("void later(int, int); void caller(void) { later(0, 0); }", *flags)
    clang(compiled(source, *flags), caller, "-u__llvm_profile_runtime", ARCHIVE, "liblater.a",
          *link, "-o", "a")
    return "./a"


def assert_continuous(built, has_bitmaps):
    """Its processes share a file, each with addresses of its own, and one is killed."""
    play(built, "work", "fork", "choose=11", to="out/%m%c.profraw")
    play(built, "work", "choose=00", to="out/%m%c.profraw")
    play(built, "work", "write", "work", "signal=9", to="out/%m%c.profraw", status=-9)
    assert calls("out") == (4000, {} if has_bitmaps else {"target": 3000})
    assert read("out")["in_child"].counters == [3]
    assert sum(bin(byte).count("1") for byte in read("out")["choose"].bitmap) == 2 * has_bitmaps
    shutil.rmtree("out")


@pytest.mark.parametrize("flags", [IR, MCDC])
def test_continuous_mode_with_a_later_archive(linker, flags):
    assert_continuous(with_later_archive(*flags, link=[linker]), flags == MCDC)


@pytest.mark.parametrize("kind", ["-flto=thin", "-flto"])
@pytest.mark.parametrize("flags", [IR, MCDC])
@pytest.mark.parametrize("name", ["bfd", "gold", "mold", "lld"])
def test_continuous_mode_with_lto(name, flags, kind):
    need("ld.lld-22" if name == "lld" else f"ld.{name}")
    built = linked(compiled(ACTOR, *flags, kind), kind, "-O0", f"-fuse-ld={name}")
    assert_continuous(built, flags == MCDC)


def test_values_from_before_the_records_moved_are_kept():
    play(with_later_archive(*IR), "work", "name=%cmoved", "work")
    assert calls("moved") == runs(2)
    play(with_later_archive(*VTABLES, source=VIRTUAL), to="%cvirtual")
    assert "_ZTV6Square:20" in as_text("--keep-vtable-symbols", "virtual")


def with_own_section_in_the_last_page(*flags, link=()):
    source = """__attribute__((section("own"))) volatile int effect;
                __attribute__((noinline)) void work(void) { effect++; }
                int main(int argc, char **argv) { work(); if (argc > 1) __builtin_trap(); }"""
    return with_later_archive(*flags, link=link, source=source)


@pytest.mark.parametrize("name", ["bfd", "lld"])
def test_a_section_of_the_programs_own_is_never_mapped_over(name):
    link = f"-fuse-ld={name}"
    Path("order.ld").write_text("SECTIONS { __llvm_prf_cnts : { *(__llvm_prf_cnts) }"
                                " own : { *(own) } } INSERT AFTER .data;")
    crowded = link, "-Wl,-T,order.ld"
    said = play(with_own_section_in_the_last_page(*IR, link=crowded), to="%cp", complaint=True)
    assert re.fullmatch("LLVM Profile Error: .*pgokit_rt.ld\n", said.stderr)
    assert read("p")["work"].counters == [1]
    for flags, words in ((*IR, "-fprofile-continuous"), crowded), (IR, (link, SCRIPT)):
        built = with_own_section_in_the_last_page(*flags, link=words)
        assert subprocess.run([built, "die"], env=environment("%cp")).returncode < 0
        assert read("p")["work"].counters == [1]


def test_code_built_for_continuous_mode_gives_readable_values(linker):
    for built in (actor(*IR, "-fprofile-continuous", link=(linker,)),
                  with_later_archive(*IR, "-fprofile-continuous", link=[linker])):
        play(built, "work", "fork", to="out/%c%p.profraw")
    assert len(names("out")) == 8 and calls("out") == runs(2)


WORKSPACE = {
    "Cargo.toml": '[workspace]\nmembers = ["app", "upper", "lower", "macros"]\n',
    "app/src/main.rs": """
        fn main() {
            macros::nothing!();
            for _ in 0..9 { upper::upper() }
            if std::env::args().len() > 1 { std::process::abort() }
        }""",
    "app/build.rs": "fn main() {}",
    "upper/src/lib.rs": "#[no_mangle] #[inline(never)] pub fn upper() { lower::lower(); "
                        "lower::lower() }",
    "lower/src/lib.rs": '#[no_mangle] #[inline(never)] pub fn lower() { print!(".") }',
    "macros/src/lib.rs": "use proc_macro::TokenStream;\n#[proc_macro] "
                         "pub fn nothing(_: TokenStream) -> TokenStream { TokenStream::new() }",
}
MANIFESTS = {"app": '[dependencies]\nupper.path = "../upper"\nmacros.path = "../macros"',
             "upper": '[dependencies]\nlower.path = "../lower"', "lower": "",
             "macros": "[lib]\nproc-macro = true"}


def test_the_manuals_recipe_for_a_rust_static_library():
    Path("lower.rs").write_text('#[no_mangle] pub extern "C" fn lower() { print!(".") }')
    Path("main.c").write_text("void lower(void); int main(void) { lower(); __builtin_trap(); }")
    env = rust_environment()
    run(env["RUSTC"], "-Cinstrument-coverage", "--crate-type=staticlib", "-L", BUILD,
        "-lstatic=pgokit_rt", "lower.rs", env=env)
    clang("main.c", "-u__llvm_profile_runtime", ARCHIVE, "liblower.a", "-o", "app")
    play("./app", to="out/%m%c.profraw", status=-4)
    assert parse(pgokit("merge", "--text", "out").stdout)["lower"].counters[0] == 1


@pytest.mark.parametrize("kind, lto", [("-Cinstrument-coverage", "off"),
                                       ("-Cprofile-generate", "off"),
                                       ("-Cinstrument-coverage", "fat")])
def test_the_manuals_recipe_for_a_cargo_workspace(kind, lto):
    files = {f"{name}/Cargo.toml": f'[package]\nname = "{name}"\nversion = "0.1.0"\n'
                                   f'edition = "2021"\n{rest}\n'
             for name, rest in MANIFESTS.items()}
    for name, text in {**WORKSPACE, **files}.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)
    [recipe] = re.findall(r"^    (RUSTFLAGS=.* cargo build)$",
                          (ROOT / "docs/reference/runtime.md").read_text(), re.M)
    need("cargo")
    env = {**rust_environment(), "CARGO_NET_OFFLINE": "true", "CARGO_PROFILE_DEV_LTO": lto,
           "CARGO_TARGET_DIR": "target", "LLVM_PROFILE_FILE": f"{Path.cwd()}/building/%m.profraw"}
    run("bash", "-c", recipe.replace("-Cinstrument-coverage", shlex.quote(kind)), env=env)
    play("target/debug/app", to="out/%m.profraw")
    play("target/debug/app", "die", to="out/%m%c.profraw", status=-6)
    version = struct.unpack_from("<I", next(Path("out").iterdir()).read_bytes(), 8)[0]
    functions = read("out", release={8: 14, 9: 18, 10: 22, 11: 23}[version])
    assert (max(functions["upper"].counters), max(functions["lower"].counters)) == (18, 36)
