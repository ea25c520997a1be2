"""pgokit_coverage, on projects whose counts follow from their tests."""
import os
import re
from pathlib import Path

import pytest
from support import installed
from support.cmake import GENERATORS, Project, manual_block, need_cmake, thorough
from support.git import commit_all, git
from support.tools import llvm_tool

HEAD = "cmake_minimum_required(VERSION 3.20)\nproject(p C)\n"
GRADE = """int grade(int n) {
    if (n > 5 && n < 100)
        return 2;
    return 1;
}
"""
SPARE = "int spare(void) {\n    return 0;\n}\n"


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    return installed.install(tmp_path_factory.mktemp("prefix"))


def graded(prefix, folder, call, more=""):
    """Its test `low` calls grade(1), and `high` calls grade(10)."""
    return Project(folder, prefix).write({
        "src/grade.c": GRADE,
        "tests/t.c": "int grade(int);\nint main(int argc, char **argv) {\n"
                     "    return grade(argc > 1 ? 10 : 1) != argc;\n}\n",
        "tests/CMakeLists.txt": """add_executable(t t.c)
                                   target_link_libraries(t grade)
                                   add_test(NAME low COMMAND t)
                                   add_test(NAME high COMMAND env -i $<TARGET_FILE:t> high)""",
        "CMakeLists.txt": HEAD + call + "\nadd_library(grade SHARED src/grade.c)\n"
                                        "add_subdirectory(tests)\n" + more})


def line_counts(report="build/coverage-report"):
    records = Path(report, "coverage.lcov").read_text().split("SF:")[1:]
    return {record.partition("\n")[0]: [int(n) for n in re.findall(r"(?m)^DA:\d+,(\d+)", record)]
            for record in records}


@pytest.mark.parametrize("generator", GENERATORS)
def test_from_tests_to_a_gated_change(prefix, generator):
    project = graded(prefix, "a checkout/project", manual_block("coverage.md", "pgokit_coverage"))
    git("init", "-q", "-b", "main", "a checkout")
    commit_all("a checkout")
    project.configure("-DPGOKIT_COVERAGE=ON", "-DPGOKIT_COVERAGE_SINCE=main", generator=generator)
    for _ in range(2):
        project.build("--target", "coverage")
        assert line_counts() == {"project/src/grade.c": [2, 2, 1, 1, 2]}

    project.edit("src/grade.c", "    return 1;", "    if (n < 0)\n        return 0;\n    return 1;")
    log = project.fail("--target", "coverage")
    assert "the change fails its gate" in log and "coverage is too low" not in log
    assert "file=project/src/grade.c,line=5" in Path(
        "build/coverage-report/change.github").read_text()

    project.write({"src/grade.c": GRADE.replace("return 2", "return 3") + SPARE})
    assert "tests failed, and the project's coverage is too low" in project.fail(
        "--target", "coverage")
    assert line_counts() == {"project/src/grade.c": [2, 2, 1, 1, 2, 0, 0, 0]}
    assert {"coverage.html", "coverage.xml", "coverage.md", "change.html", "change.md"} <= set(
        os.listdir("build/coverage-report"))

    project.configure("-DPGOKIT_COVERAGE_SINCE=absent", generator=generator)
    assert "Fetch the whole history" in project.fail("--target", "coverage")


@thorough
@pytest.mark.parametrize("generator", ["Unix Makefiles", "Ninja Multi-Config"])
def test_every_kind_of_target_counts_once(prefix, generator):
    project = graded(prefix, "source", """
        find_package(pgokit REQUIRED)
        enable_testing()
        enable_language(ASM)
        set(CMAKE_INTERPROCEDURAL_OPTIMIZATION ON)
        pgokit_coverage(all_tests EXCLUDE tests DEPENDS late MIN_MCDC 50)
        pgokit_coverage(low_tests INCLUDE src/g*.c CTEST_OPTIONS -R low MIN_BRANCHES 50)""", """
        configure_file(src/spare.c made.c COPYONLY)
        add_library(made STATIC made.c)
        add_library(assembled STATIC src/empty.s)
        add_library(spare STATIC src/spare.c)
        add_library(linked STATIC src/linked.c)
        add_library(objects OBJECT src/object.c)
        add_executable(broken EXCLUDE_FROM_ALL src/broken.c)
        add_executable(late EXCLUDE_FROM_ALL tests/late.c)
        target_link_libraries(late linked objects)
        pgokit_optimize(late TRAIN)
        add_test(NAME late COMMAND late)""").write({
            "src/spare.c": SPARE, "src/empty.s": "", "src/broken.c": "#error",
            "src/linked.c": SPARE.replace("spare", "linked"),
            "src/object.c": SPARE.replace("spare", "object"),
            "tests/late.c": "int linked(), object();\nint main() { return linked() + object(); }"})
    project.configure("-DPGOKIT_COVERAGE=ON", generator=generator)
    log = project.build("--config", "Release", "--target", "all_tests")
    assert "Training" not in log and "The gate passes" in log
    assert line_counts("build/all_tests-report") == {
        "src/grade.c": [2, 2, 1, 1, 2], "src/spare.c": [0, 0, 0], "src/linked.c": [1, 1, 1],
        "src/object.c": [1, 1, 1]}
    assert "coverage is too low" in project.fail("--config", "Release", "--target", "low_tests")
    assert line_counts("build/low_tests-report") == {"src/grade.c": [1, 1, 0, 1, 1]}


@thorough
def test_modules(prefix):
    need_cmake(3, 28)
    project = Project("source", prefix).write({
        "grade.cppm": "export module grade;\nexport " + GRADE,
        "t.cpp": "import grade;\nint main() { return grade(1) - 1; }\n", "CMakeLists.txt": """
        cmake_minimum_required(VERSION 3.28)
        project(p CXX)
        find_package(pgokit REQUIRED)
        add_library(grade)
        target_sources(grade PUBLIC FILE_SET CXX_MODULES FILES grade.cppm)
        target_compile_features(grade PUBLIC cxx_std_20)
        add_executable(t t.cpp)
        target_link_libraries(t grade)
        enable_testing()
        add_test(t t)
        pgokit_coverage(coverage)"""})
    project.configure("-DPGOKIT_COVERAGE=ON",
                      f"-DCMAKE_CXX_COMPILER_CLANG_SCAN_DEPS={llvm_tool('clang-scan-deps')}")
    project.build("--target", "coverage")
    assert line_counts() == {"grade.cppm": [1, 1, 0, 1, 1], "t.cpp": [1]}


def test_brackets_in_a_directory_are_text(prefix):
    project = graded(prefix, "source", "find_package(pgokit REQUIRED)\nenable_testing()\n"
                     "pgokit_coverage(coverage EXCLUDE tests)", """
        configure_file(spare.in spare.c COPYONLY)
        add_library(spare STATIC spare.c)""").write({"spare.in": SPARE})
    project.binary = project.source / "build[1]"
    project.configure("-DPGOKIT_COVERAGE=ON")
    project.build("--target", "coverage")
    assert list(line_counts(project.binary / "coverage-report")) == ["src/grade.c"]


def test_mistakes_are_explained(prefix):
    def calling(arguments):
        return graded(prefix, "source", f"find_package(pgokit)\npgokit_coverage({arguments})")

    for arguments, explanation in {"c 80": "expected a keyword before '80'",
                                   "c MIN_LINES": "MIN_LINES needs a value",
                                   "c MIN_BRANCHES 101": "from 0 to 100, not '101'"}.items():
        assert explanation in calling(arguments).configure(status=1)
    project = calling("c")
    project.configure()
    assert "unknown target 'c'" in project.fail("--target", "c")
    project.configure("-DPGOKIT_COVERAGE=ON")
    assert "Call enable_testing()" in project.fail("--target", "c")
