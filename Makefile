PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
# The oldest Python supported. Unless one is named, micromamba fetches it.
OLDEST_PYTHON ?= $(VENV)/python3.12/bin/python
NATIVE := $(shell find native -type f ! -name CMakeLists.txt)
# A checkout is built for one GPU architecture, which is several times quicker than for all.
export CUDAARCHS ?= $(shell nvidia-smi -L >/dev/null 2>&1 && echo native || echo 90-real)
INSTALL := PATH="$(abspath $(BIN)):$$PATH" $(BIN)/pip install --quiet --no-build-isolation

.PHONY: demo test test-oldest lint docs bench wheel environment
.PRECIOUS: $(VENV)/with-%

demo: $(VENV)/built
	$(BIN)/python examples/demo.py

test: $(VENV)/built $(VENV)/with-test
	$(BIN)/pytest

# What GPU machines have, on the CPU.
test-oldest: | $(OLDEST_PYTHON)
	$(MAKE) environment PYTHON=$(OLDEST_PYTHON) VENV=$(VENV)/oldest
	$(VENV)/oldest/bin/pip install --quiet "torch==2.11.*" "pyarrow==25.*"
	PYSETOPS_CUDA=OFF $(MAKE) test VENV=$(VENV)/oldest

lint: $(VENV)/with-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIN)/clang-format --dry-run --Werror $(NATIVE)

docs: $(VENV)/built $(VENV)/with-docs
	$(BIN)/mkdocs build --strict

bench: $(VENV)/built $(VENV)/with-test $(VENV)/with-bench $(VENV)/peers/created
	PYSETOPS_PEER_PYTHON=$(abspath $(VENV))/peers/bin/python $(BIN)/pytest benchmarks --report=build/benchmarks.json
	$(BIN)/python benchmarks/chart.py build/benchmarks.json --output docs/speedup.svg

wheel: environment
	PATH="$(abspath $(BIN)):$$PATH" $(BIN)/pip wheel --quiet --no-build-isolation --no-deps --wheel-dir dist .

environment: $(VENV)/created

$(VENV)/created:
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet scikit-build-core pybind11 numpy pyarrow cmake ninja
	touch $@

$(VENV)/python3.12/bin/python: | $(VENV)/created
	micromamba create --quiet --yes --prefix $(abspath $(VENV))/python3.12 --channel conda-forge python=3.12

$(VENV)/peers/created: | $(OLDEST_PYTHON)
	$(OLDEST_PYTHON) -m venv $(VENV)/peers
	$(VENV)/peers/bin/pip install --quiet "numpy<2" sortednp python-graphblas numkong
	touch $@

$(VENV)/built: $(VENV)/created pyproject.toml CMakeLists.txt $(NATIVE) $(wildcard native/*/CMakeLists.txt)
	$(INSTALL) --editable .
	touch $@

$(VENV)/with-%: $(VENV)/created pyproject.toml
	$(INSTALL) --editable ".[$*]"
	touch $@
