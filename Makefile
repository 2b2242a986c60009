PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable
CHECK_VERSION := import sys; sys.version_info >= (3, 11) or sys.exit("qmlib needs Python 3.11 or \
later, not " + sys.version.split()[0] + ". Name another, as in: make PYTHON=python3.12")

# A copy of the third-party data beside the checkout saves the downloads.
ifneq ($(wildcard ../shared/data),)
export QMLIB_DATA ?= $(abspath ../shared/data)
endif

.PHONY: figures test lint lab bench accuracy

figures: .venv/installed
	$(BIN)/qmlib reproduce

# The tests run side by side, so the libraries' own threads would only spin.
test: export OMP_NUM_THREADS = 1
test: export OPENBLAS_NUM_THREADS = 1
test: lint
	$(BIN)/pytest --nbval --nbval-current-env tests notebooks \
		--numprocesses auto --maxprocesses 4 --dist loadfile --no-loadscope-reorder

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --num-workers 2

lab: .venv/installed
	PATH="$(abspath $(BIN)):$$PATH" $(BIN)/jupyter lab notebooks/00_start_here.ipynb --notebook-dir . $(LAB_OPTIONS)

bench: .venv/installed
	$(INSTALL) ".[bench]"
	$(BIN)/python tests/benchmarks/run.py $(ROWS)

accuracy: .venv/installed
	$(BIN)/python tests/benchmarks/accuracy.py $(PARTS)

# An environment that was never finished is cleared, so that a second try starts afresh.
.venv/installed: pyproject.toml constraints.txt
	@test -f $@ || $(PYTHON) -c '$(CHECK_VERSION)'
	test -f $@ || $(PYTHON) -m venv --clear .venv
	$(INSTALL) ".[test]" || { test -f $@ || rm -rf .venv; exit 1; }
	touch $@
