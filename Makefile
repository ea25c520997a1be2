# The front door. CMake does the building; scripts/setup installs missing packages.
BUILD ?= build
PREFIX ?= /usr/local
SANITIZED ?= build-sanitized
THREADED ?= build-threads
AARCH64 ?= build-aarch64
FUZZ_SECONDS ?= 600
JOBS ?= $(shell nproc)
CTEST = ctest -j $(JOBS) --output-on-failure --test-dir
MAKEFLAGS += --no-print-directory

.PHONY: all setup install package demo test test-compilers test-cmake test-aarch64 sanitized \
	sanitize sanitize-threads fuzz bench bench-sampled bench-carried lint clean

all: $(BUILD)/compile_commands.json
	@cmake --build $(BUILD) -j $(JOBS)

$(BUILD)/compile_commands.json:
	@command -v cmake >/dev/null || { echo "cmake is missing: run 'make setup'" >&2; exit 1; }
	cmake -S . -B $(BUILD)

setup:
	@scripts/setup build

# CMake takes DESTDIR from the environment, where make puts it.
install: all
	cmake --install $(BUILD) --prefix "$(PREFIX)"

package:
	@scripts/setup build package
	cmake -S . -B $(BUILD)
	@$(MAKE) all
	cpack --config $(BUILD)/CPackConfig.cmake -B $(BUILD)/packages

demo:
	@scripts/setup build demo
	@$(MAKE) all
	@examples/demo/run $(BUILD)

test:
	@scripts/setup build demo package test
	cmake -S . -B $(BUILD) -DPGOKIT_TESTS=ON
	@$(MAKE) all
	$(CTEST) $(BUILD)
	@grep -h '^SKIPPED' $(BUILD)/Testing/Temporary/LastTest.log || true

test-compilers:
	@scripts/setup build demo package test compilers
	@scripts/compilers
	cmake -S . -B $(BUILD)
	@$(MAKE) all
	PGOKIT_BUILD=$(BUILD) PGOKIT_ALL_COMPILERS=1 pytest-3 tests/merge/test_compilers.py \
		tests/runtime tests/analysis/test_report.py tests/instr/test_raw_windows.py \
		tests/instr/test_shared_counters.py tests/instr/test_correlation_parts.py \
		tests/coverage/test_real_programs.py tests/coverage/test_callers.py \
		tests/carry/test_compilers.py tests/gen/test_gcc.py tests/gen/test_go.py

# The CMake functions under this system's CMake and the newest, and the workflows in examples/ci.
test-cmake:
	@scripts/setup build demo test cmake
	@scripts/compilers cmake actionlint
	@$(MAKE) all
	for cmake in cmake "$${COMPILERS:-$$HOME/.cache/pgokit-compilers}/cmake/bin/cmake"; do \
		PGOKIT_BUILD=$(BUILD) PGOKIT_CMAKE=$$cmake pytest-3 tests/packaging/test_cmake_*.py || exit; \
	done

# These tests spend their time in programs that they build themselves, which neither a sanitizer nor
# an emulator would watch.
OWN_PROGRAMS = ^runtime/|^packaging/|api/library|record/record|record/counts|compilers|neon|pipelines

$(AARCH64)/sysroot: scripts/packages/build.txt
	scripts/sysroot arm64 $@ libcmocka-dev libdebuginfod1 $$(grep '^lib' $<)

# The programs that tests build and run are of this machine, and so is the runtime that they link.
# So `runtime-path` is of no use to them. Under QEMU, posix_spawn cannot tell of a missing program,
# and a test cannot choose a program's name.
test-aarch64: export PYTEST_ADDOPTS = \
	-k 'not (same_beside_its_program or that_cannot_serve or that_do_not_belong_together \
	or an_allocation_fails and (coverage_mapping or name_allowlist))'
test-aarch64:
	@scripts/setup build demo test aarch64
	@$(MAKE) $(AARCH64)/sysroot
	cmake -S . -B $(AARCH64) -DPGOKIT_TESTS=ON --toolchain cmake/Aarch64.cmake
	@cmake --build $(AARCH64) -j $(JOBS)
	cmake -S runtime -B $(AARCH64)/emulated
	@cmake --build $(AARCH64)/emulated -j $(JOBS)
	PGOKIT_FAULT_TRIES=6 $(CTEST) $(AARCH64) -E '$(OWN_PROGRAMS)|mpi|consume|manual'

# Each of thousands of short runs would otherwise relocate the sanitizers' tables, and search their
# unused ones for leaks.
CONFIGURE_SANITIZED = cmake -S . -DPGOKIT_TESTS=ON -DCMAKE_C_COMPILER=clang-22 \
	-DPGOKIT_OTHER_RUNTIMES=OFF \
	-DCMAKE_BUILD_TYPE=Sanitize -DCMAKE_EXE_LINKER_FLAGS="-no-pie -fuse-ld=lld -Wl,--gc-sections"

# One build serves the sanitized tests and the fuzzers. A report aborts, so that no test takes it
# for a refusal.
SANITIZERS = -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all
sanitize fuzz: export ASAN_OPTIONS = \
	abort_on_error=1:allocator_may_return_null=1:quarantine_size_mb=8
sanitize fuzz: export UBSAN_OPTIONS = abort_on_error=1:print_stacktrace=1
sanitize-threads: export TSAN_OPTIONS = abort_on_error=1:halt_on_error=1:atexit_sleep_ms=0
FUZZ = PGOKIT_BUILD=$(SANITIZED) /usr/bin/python3 tests/fuzz/run.py --jobs $(JOBS)

sanitized:
	@scripts/setup build demo test
	$(CONFIGURE_SANITIZED) -B $(SANITIZED) -DCMAKE_C_FLAGS="-O1 -gline-tables-only $(SANITIZERS)"
	@cmake --build $(SANITIZED) -j $(JOBS) --target all fuzz

sanitize: sanitized
	$(CTEST) $(SANITIZED) -E '$(OWN_PROGRAMS)'
	$(FUZZ) --mutants 2000

sanitize-threads:
	@scripts/setup build demo test
	$(CONFIGURE_SANITIZED) -B $(THREADED) -DCMAKE_C_FLAGS="-gline-tables-only -fsanitize=thread"
	@cmake --build $(THREADED) -j $(JOBS) --target pgokit dump_trace
	PGOKIT_BUILD=$(THREADED) pytest-3 tests -k threads --ignore=tests/runtime --ignore=tests/record

fuzz: sanitized
	$(FUZZ) --seconds $(FUZZ_SECONDS) $(PARSERS)

bench:
	@scripts/setup build demo bench
	@$(MAKE) all
	python3 bench/run.py --build $(BUILD) $(ROWS)

bench-sampled:
	@scripts/setup build demo bench sampled
	@$(MAKE) all
	python3 bench/sampled/run.py --build $(BUILD) $(FOR:%=--for %) $(PROGRAMS)

bench-carried:
	@scripts/setup build demo bench sampled carried
	@$(MAKE) all
	PYTHONPATH=bench/sampled python3 bench/carried/measure.py --build $(BUILD) $(PAIRS)

lint:
	@scripts/setup build test lint
	cmake -S . -B $(BUILD) -DPGOKIT_TESTS=ON
	scripts/check-layers
	scripts/lint $(BUILD)

clean:
	rm -rf $(BUILD) $(SANITIZED) $(THREADED) $(AARCH64)
