# The front door. CMake does the building; scripts/setup installs missing packages.
BUILD ?= build
PREFIX ?= /usr/local
SANITIZED ?= build-sanitized
FUZZ_SECONDS ?= 600
JOBS ?= $(shell nproc)
MAKEFLAGS += --no-print-directory

.PHONY: all setup install package demo test test-compilers sanitized sanitize fuzz \
	bench bench-sampled lint clean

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
	ctest --test-dir $(BUILD) -j $(JOBS) --output-on-failure
	@grep -h '^SKIPPED' $(BUILD)/Testing/Temporary/LastTest.log || true

test-compilers:
	@scripts/setup build demo test compilers
	@$(MAKE) all
	PGOKIT_BUILD=$(BUILD) PGOKIT_ALL_COMPILERS=1 pytest-3 tests/cli/test_compilers.py \
		tests/cli/test_runtime*.py tests/cli/test_report.py

# One build serves the sanitized tests and the fuzzers. A report aborts, so that no test takes it
# for a refusal.
SANITIZERS = -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all
sanitize fuzz: export ASAN_OPTIONS = \
	abort_on_error=1:allocator_may_return_null=1:quarantine_size_mb=8
sanitize fuzz: export UBSAN_OPTIONS = abort_on_error=1:print_stacktrace=1
FUZZ = PGOKIT_BUILD=$(SANITIZED) /usr/bin/python3 tests/fuzz/run.py

sanitized:
	@scripts/setup build demo test
	cmake -S . -B $(SANITIZED) -DPGOKIT_TESTS=ON -DCMAKE_C_COMPILER=clang-22 \
		-DCMAKE_BUILD_TYPE=Sanitize -DCMAKE_C_FLAGS="-O1 -gline-tables-only $(SANITIZERS)"
	@cmake --build $(SANITIZED) -j $(JOBS) --target all fuzz

# Left out are the tests that spend their time in programs that they build themselves.
sanitize: sanitized
	ctest --test-dir $(SANITIZED) -j $(JOBS) --output-on-failure -E \
		'cli/test_(runtime|library|install|record|compilers|neon|recipes|pipelines)'
	$(FUZZ) --seconds 2 --seed 1

fuzz: sanitized
	$(FUZZ) --seconds $(FUZZ_SECONDS) $(PARSERS)

bench:
	@scripts/setup build demo bench
	@$(MAKE) all
	python3 bench/run.py --build $(BUILD) $(ROWS)

bench-sampled:
	@scripts/setup build demo bench sampled
	@$(MAKE) all
	python3 bench/sampled/run.py --build $(BUILD) $(PROGRAMS)

lint:
	@scripts/setup build test lint
	cmake -S . -B $(BUILD) -DPGOKIT_TESTS=ON
	scripts/check-layers
	scripts/lint $(BUILD)

clean:
	rm -rf $(BUILD)
