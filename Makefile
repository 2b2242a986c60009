PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable

# A copy of the third-party data beside the checkout saves the downloads.
ifneq ($(wildcard ../shared/data),)
export QMLIB_DATA ?= $(abspath ../shared/data)
endif

.PHONY: figures test lint lab bench accuracy

figures: .venv/installed
	$(BIN)/qmlib reproduce

test: lint
	$(BIN)/pytest --nbval --nbval-current-env --numprocesses auto --maxprocesses 4 --dist loadfile tests notebooks

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

lab: .venv/installed
	PATH="$(abspath $(BIN)):$$PATH" $(BIN)/jupyter lab notebooks/00_start_here.ipynb --notebook-dir . $(LAB_OPTIONS)

bench: .venv/installed
	$(INSTALL) ".[bench]"
	$(BIN)/python tests/benchmarks/run.py $(ROWS)

accuracy: .venv/installed
	$(BIN)/python tests/benchmarks/accuracy.py $(PARTS)

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(INSTALL) ".[test]"
	touch $@
