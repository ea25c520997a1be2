"""Man pages and completion follow the option tables, and work in the real programs."""
import os
import pty
import re
import select
import subprocess
from pathlib import Path

import pytest
from support.installed import install
from support.tools import BUILD, ROOT, matching, need, pgokit, run


@pytest.fixture(scope="module")
def options():
    """Every option of every command, as the help lists them."""
    commands = re.findall(r"^  ([a-z-]+) ", pgokit("--help").stdout, re.M)
    found = {command: set(re.findall(r"^  (?:-\S+, )?(--[\w-]+)",
                                     pgokit(command, "--help-hidden").stdout, re.M))
             for command in commands}
    assert {"--sparse", "--write-prev-version"} <= found["merge"]
    return found


def page(name):
    result = run(need("groff"), "-man", "-ww", "-Tascii", "-P-cbou", "-rLL=200n", name)
    assert result.stderr == ""
    return result.stdout


def test_each_command_has_a_clean_page_with_all_its_options(options):
    pgokit("manual", ".")
    assert set(os.listdir()) == {"pgokit.1", *(f"pgokit-{command}.1" for command in options)}
    overview = page("pgokit.1")
    for command, names in options.items():
        assert f"pgokit-{command}(1)" in overview
        assert set(re.findall(r"--[\w-]+", page(f"pgokit-{command}.1"))) >= names
    assert "absent" in pgokit("manual", "absent", status=1).stderr


def test_the_pages_of_pgokit_mpi_are_installed_with_it(options):
    need(BUILD / "pgokit-mpi")
    pages = install(Path("prefix")) / "share" / "man" / "man1"
    assert "pgokit-mpi-merge(1)" in page(pages / "pgokit-mpi.1")
    text = page(pages / "pgokit-mpi-merge.1")
    assert "pgokit-mpi merge [OPTION...]" in text
    assert set(re.findall(r"--[\w-]+", text)) >= {"--local", *options["merge"]}


def test_the_links_of_the_installed_manual_lead_somewhere():
    manual = install(Path("prefix")).resolve() / "share" / "doc" / "pgokit"
    links = [(source, *link) for source in manual.rglob("*.md")
             for link in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", source.read_text())]
    assert len(links) > 50
    for source, path, anchor in links:
        target = source.parent / path if path else source
        assert target.exists(), source
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text().lower())
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings], source


def test_fish_offers_every_option_with_its_help(options):
    Path("script").write_text(pgokit("completion", "fish").stdout)

    def offers(line):
        result = run(need("fish"), "--no-config", "-c", f"source script; complete -C '{line}'",
                     env={"HOME": str(Path.cwd()), "XDG_CONFIG_HOME": "", "XDG_DATA_HOME": ""})
        assert result.stderr == ""
        return dict((line + "\t").split("\t")[:2] for line in result.stdout.splitlines())

    assert set(offers("pgokit ")) == set(options)
    for command, names in options.items():
        assert {word.rstrip("=") for word in offers(f"pgokit {command} --")} >= names
    assert offers("pgokit gen --dwp")["--dwp"].endswith("(the binary's name.dwp)")
    assert set(offers("pgokit merge --failure-mode ")) == {"any", "all", "warn"}
    assert set(offers("pgokit merge -o scr")) == set(offers("pgokit show scr")) == {"script"}
    for option in ("check --binary", "report --baseline", "merge --debug-info", "merge -f"):
        assert set(offers(f"pgokit {option} scr")) == {"script"}
    assert offers("pgokit merge --num-threads scr") == {}


TYPED = {"mer\t": "merge", "merge --spar\t": "merge --sparse",
         "merge --failure-mode=w\t": "merge --failure-mode=warn",
         "gen --format te\t": "gen --format text", "show some\t": "show something",
         "merge --sparse -o some\t": "merge --sparse -o something",
         "merge --output=some\t": "merge --output=something", "merge -j some\t": "merge -j some",
         "completion z\t": "completion zsh"}


def type_into(shell, setup, lines):
    """The arguments that pgokit gets when each line is typed, tabs and all, at a terminal."""
    keyboard, terminal = pty.openpty()
    process = subprocess.Popen(shell, stdin=terminal, stdout=terminal, stderr=terminal,
                               start_new_session=True,
                               env={"PATH": os.environ["PATH"], "HOME": ".", "TERM": "dumb"})

    def enter(line):
        os.write(keyboard, line.encode() + b"\n")
        shown = b""
        while not re.search(b"done.*ready", shown, re.S):
            assert select.select([keyboard], [], [], 60)[0], shown
            shown += os.read(keyboard, 4096)

    try:
        # The quotes keep the terminal's echo from matching.
        enter(f'{setup}; pgokit() {{ echo "$*" >> typed; echo do""ne; }}; '
              'PS1=rea""dy; echo do""ne')
        for line in lines:
            enter(f"pgokit {line}")
    finally:
        process.kill()
        process.wait()
        os.close(keyboard)
        os.close(terminal)
    return Path("typed").read_text().splitlines()


@pytest.mark.parametrize("shell, setup", [
    (["bash", "--norc"], "source _pgokit"),
    (["zsh", "-f"], "fpath=($PWD $fpath); autoload compinit; compinit -u -D")])
def test_tab_completes_at_a_terminal(options, shell, setup):
    script = pgokit("completion", shell[0]).stdout
    assert set(re.findall(r"--[\w-]+", script)) >= set.union(*options.values())
    Path("_pgokit").write_text(script)
    Path("something").touch()
    # The longest option of a command is the start of no other.
    longest = [(command, max(names, key=len)) for command, names in options.items() if names]
    typed = type_into([need(shell[0]), *shell[1:], "-i"], setup,
                      [*TYPED, *(f"{command} {name[:-1]}\t" for command, name in longest)])
    assert [line.rstrip("=") for line in typed] == [*TYPED.values(), *map(" ".join, longest)]


def test_an_unknown_shell_is_refused():
    assert "bash, zsh or fish" in pgokit("completion", "csh", status=1).stderr


def test_the_files_and_names_on_the_page_of_architecture_exist():
    text = (ROOT / "docs" / "architecture.md").read_text()
    paths = re.findall(r"`((?:\w+/)+\w+\.(?:[ch]|py))`", text)
    assert len(paths) > 50
    assert [p for p in paths if not (ROOT / "src" / p).exists() and not (ROOT / p).exists()] == []
    code = "".join(path.read_text() for tree in ("src", "runtime")
                   for path in matching(ROOT / tree, "**/*.h"))
    assert [name for name in re.findall(r"`((?i:pgo)_\w+)`", text) if name not in code] == []
    folders = [f"`{path.name}/`" for path in matching(ROOT / "src", "*") if path.is_dir()]
    assert [folder for folder in folders if folder not in text] == []
