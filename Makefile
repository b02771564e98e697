# Short names for what CMake, the tests and the linters do. docs/install.md lists them.

BUILD ?= build
PREFIX ?= /usr/local
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)

ifeq ($(strip $(BUILD)),)
$(error BUILD must name a directory)
else ifneq ($(wildcard $(BUILD)/CMakeLists.txt),)
$(error BUILD must name a directory of its own, as `make clean` removes it)
endif

.PHONY: all demo install package release clean check lint format bench
.PHONY: test test-release test-sanitize races coverage kills fuzz cross
.NOTPARALLEL: # each step uses every core by itself

# CMake reports errors on standard error, so its progress can be dropped.
configure = cmake -S . -DCMAKE_BUILD_TYPE=Release >/dev/null -B
compile = MAKEFLAGS= cmake >/dev/null --build

# ---- Building ----

all: found-build $(BUILD)/compile_commands.json
	@echo "Building $(BUILD)/bregman"
	@$(compile) $(BUILD) -j $(JOBS)

demo: setup-build all
	$(BUILD)/bregman combine examples/seattle-temperature.csv

install: all
	cmake --install $(BUILD) --prefix "$(PREFIX)"

package: setup-build+package all
	cpack --config $(BUILD)/CPackConfig.cmake -B $(BUILD)

# The wheel is built from the source archive, which shows that to be whole.
release: setup-build+package+python+release all
	rm -rf $(BUILD)/release $(BUILD)/release-venv
	python3 -m venv $(BUILD)/release-venv
	$(BUILD)/release-venv/bin/pip install -q -r requirements/release.txt
	MAKEFLAGS= $(BUILD)/release-venv/bin/python -m build --outdir $(BUILD)/release . >/dev/null
	cpack --config $(BUILD)/CPackConfig.cmake -B $(BUILD)/release >/dev/null
	rm -r $(BUILD)/release/_CPack_Packages
	lintian --fail-on error $(BUILD)/release/*.deb
	@ls $(BUILD)/release/*

clean:
	rm -rf $(BUILD)

# Only a configuration that succeeds writes this file.
$(BUILD)/compile_commands.json:
	@$(configure) $(BUILD)

setup-%:
	@scripts/setup.sh $(subst +, ,$*)

found-%:
	@scripts/setup.sh --no-install $*

# ---- Tests ----

# Python compiles each module of the tools once, and keeps the result out of the sources.
unexport PYTHONDONTWRITEBYTECODE
export PYTHONPYCACHEPREFIX = $(abspath $(BUILD))/pycache

tools = $(BUILD)/venv/bin
sanitizable = tests -m "not release_only" --ignore tests/python
checking = setup-build+package+python+test+lint $(BUILD)/venv/ready

# $(call install_wheel,environment,build directory): the Python package, around that build's library.
define install_wheel
	@rm -rf $2/dist
	MAKEFLAGS= $1/bin/pip wheel -q --no-deps --no-build-isolation -w $2/dist . \
	    --config-settings build-dir=$(abspath $2)/wheel-$(notdir $1) \
	    --config-settings cmake.define.BREGMAN_LIBRARY=$(abspath $2)/src/libbregman.a
	$1/bin/pip install -q --no-deps --force-reinstall $2/dist/*.whl
endef

# $(call run_tests,build directory,CMake options,pytest arguments,what else to build)
define run_tests
	$(configure) $1 -DBREGMAN_TESTS=ON $2
	$(compile) $1 -j $(JOBS)
	$4
	cd $1 && $(launch) ctest -j $(JOBS) --output-on-failure --no-tests=error
	BREGMAN_BUILD="$(abspath $1)" $(launch) $(tools)/pytest -q -n $(JOBS) --dist worksteal $3
endef

check: test lint

test: test-release test-sanitize

test-release: $(checking)
	$(call run_tests,$(BUILD),,tests,$(call install_wheel,$(BUILD)/venv,$(BUILD)))

# A finding must not pass for the command's own exit status 1 or 2.
test-sanitize: export ASAN_OPTIONS = exitcode=99
test-sanitize: export UBSAN_OPTIONS = exitcode=99:print_stacktrace=1
test-sanitize: $(checking)
	$(call run_tests,$(BUILD)/sanitize,-DBREGMAN_SANITIZE=ON -DCMAKE_C_FLAGS=-g1,$(sanitizable))

# GCC's ThreadSanitizer cannot start among the addresses that newer kernels draw, hence setarch. It
# also writes a file of its own, so cannot run where the tests have filled the disk.
races: export TSAN_OPTIONS = exitcode=99:halt_on_error=1
races: launch = setarch -R
races: $(checking)
	$(call run_tests,$(BUILD)/races,-DCMAKE_C_FLAGS="-g -fsanitize=thread" -DCMAKE_CXX_FLAGS=-fsanitize=thread,$(sanitizable) -k "not a_disk_that_fills")

# Clang counts the conditions of the source, whatever the optimiser makes of them. The tests that
# are left out build copies of their own.
counted = $(abspath $(BUILD))/coverage
counts = $(counted)/bregman -object $(counted)/src/libbregman.so -instr-profile $(counted)/all.profdata
algorithms = $(addprefix src/,core offline stats learners)
# $(call branches,folders,least percentage)
branches = llvm-cov report $(counts) $1 | awk '/^TOTAL/ { print $$NF, "of the branches in $1"; \
    enough = $$NF + 0 >= $2 } END { exit !enough }'
coverage: export CC = clang
coverage: export CXX = clang++
coverage: export LDFLAGS = -fprofile-instr-generate
coverage: export LLVM_PROFILE_FILE = $(counted)/profiles/%2m.profraw
coverage: setup-coverage $(checking)
	@rm -rf $(counted)/profiles
	$(call run_tests,$(counted),-DCMAKE_C_FLAGS="-w -fprofile-instr-generate -fcoverage-mapping",tests \
	    $(addprefix --ignore tests/,packaging test_docs.py python/test_install.py),$(call install_wheel,$(BUILD)/venv,$(counted)))
	llvm-profdata merge -o $(counted)/all.profdata $(counted)/profiles
	llvm-cov show $(counts) -show-branches=count -format=html -output-dir $(counted)/report
	@$(call branches,$(algorithms),95)
	@$(call branches,src/base src/table src/models cli,85)

# `make test` runs the same test with 20.
KILLS ?= 1000
kills: $(checking)
	$(configure) $(BUILD) -DBREGMAN_TESTS=ON
	$(compile) $(BUILD) -j $(JOBS) --target bregman_command replay_log
	BREGMAN_BUILD="$(abspath $(BUILD))" BREGMAN_KILLS=$(KILLS) $(tools)/pytest -q -n $(JOBS) \
	    tests/cli/server/test_durability.py tests/cli/server/test_deletion.py -k test_kills

# The library, the command and their tests, for 64-bit Arm. CMake runs the C tests under qemu.
arm = $(abspath $(BUILD))/cross
cross: setup-build+python+cross all $(BUILD)/venv/ready $(arm)/root/ready
	$(configure) $(arm) -DBREGMAN_TESTS=ON -DCMAKE_TOOLCHAIN_FILE=cmake/aarch64.cmake \
	    -DCMAKE_SYSROOT=$(arm)/root --no-warn-unused-cli
	$(compile) $(arm) -j $(JOBS)
	cd $(arm) && ctest -j $(JOBS) --output-on-failure --no-tests=error
	BREGMAN_BUILD="$(abspath $(BUILD))" $(tools)/pytest -q -n $(JOBS) tests/cross/on_arm.py

$(arm)/root/ready: scripts/arm_root.sh
	rm -rf $(@D)
	$< $(@D)
	@touch $@

# `make test` only replays each target's corpus. New inputs and findings stay in $(BUILD)/fuzz.
# The timeout allows for the hindsight solver, whose budget of a second grows under the sanitizers.
# An option such as --bits 28 may rightly ask for gigabytes, so here large allocations fail.
SECONDS_EACH ?= 600
fuzz: export ASAN_OPTIONS = allocator_may_return_null=1:max_allocation_size_mb=1024
fuzz: setup-build+test+fuzz
	CC=clang CXX=clang++ $(configure) $(BUILD)/fuzz -DBREGMAN_TESTS=ON -DBREGMAN_SANITIZE=ON \
	    -DBREGMAN_FUZZ=ON -DCMAKE_C_FLAGS_RELEASE="-O1 -g"
	$(compile) $(BUILD)/fuzz -j $(JOBS) --target fuzzers
	cd $(BUILD)/fuzz && ls "$(CURDIR)/tests/fuzz/corpus" | xargs -P $(JOBS) -I @ sh -c 'mkdir -p @ && \
	    tests/fuzz/fuzz_@ @ "$(CURDIR)/tests/fuzz/corpus/@" -max_total_time=$(SECONDS_EACH) \
	    -max_len=4096 -timeout=120 -close_fd_mask=3 -verbosity=0 -print_funcs=0'

$(BUILD)/venv/ready: $(wildcard requirements/*.txt)
	python3 -m venv --clear $(@D)
	$(tools)/pip install -q --no-compile -r requirements/check.txt
	@{ command -v clang-format-14 && command -v clang-tidy-14; } >/dev/null || \
	    $(tools)/pip install -q -r requirements/llvm.txt
	@touch $@

# ---- Linters ----

sources = $(sort $(shell find $(wildcard $1) -name '$2'))
c_folders = include src cli python tests bench examples
c_files = $(call sources,$(c_folders),*.c) $(call sources,$(c_folders),*.cpp)
c_headers = $(call sources,$(c_folders),*.h)
python_folders = $(wildcard bench examples python scripts tests)
llvm = $(or $(shell command -v $1-14),$(tools)/$1)

# The filter drops clang-tidy's count of what it ignored in system headers. Files that this build
# leaves out, such as Python's, borrow another's flags, so their headers' folders are named here.
lint: SHELL = bash
lint: .SHELLFLAGS = -o pipefail -c
lint: $(checking)
	$(tools)/ruff check $(python_folders)
	$(tools)/ruff format --check $(python_folders)
	$(tools)/mypy $(call sources,$(filter-out tests,$(python_folders)),*.py)
	shellcheck .ci/run scripts/*.sh cli/completion.bash
	@echo clang-format
	@$(call llvm,clang-format) --dry-run --Werror $(c_files) $(c_headers)
	@echo clang-tidy
	@$(configure) $(BUILD) -DBREGMAN_TESTS=ON
	@printf '%s\n' $(c_files) | xargs -n 1 -P $(JOBS) $(call llvm,clang-tidy) --quiet -p $(BUILD) \
	    --extra-arg=-I"$(CURDIR)/include" --extra-arg=-I"$(CURDIR)/cli" 2>&1 | \
	    sed '/^[0-9]* warnings* generated\.$$/d'

format: $(checking)
	@$(call llvm,clang-format) -i $(c_files) $(c_headers)
	$(tools)/ruff check --select I --fix $(python_folders)
	$(tools)/ruff format $(python_folders)

# ---- Benchmarks ----

bench: setup-build+python+bench all $(BUILD)/bench-venv/ready
	@$(compile) $(BUILD) -j $(JOBS) --target bench_programs
	$(call install_wheel,$(BUILD)/bench-venv,$(BUILD))
	BREGMAN_BUILD="$(abspath $(BUILD))" $(BUILD)/bench-venv/bin/python bench/run.py

$(BUILD)/bench-venv/ready: bench/requirements.txt requirements/python.txt
	python3 -m venv --clear $(@D)
	$(@D)/bin/pip install -q -r $<
	@touch $@
