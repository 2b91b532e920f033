PYTHON ?= python3
UV := .tools/bin/uv
BIN := .venv/bin

.PHONY: setup demo test lint system-test bench docs

setup: .venv/.synced

demo: setup
	$(BIN)/engrain demo

test: setup
	$(BIN)/pytest -n auto --dist worksteal

lint: setup
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

# Needs root and the programs that .ci/run installs.
system-test: setup
	npm ci --prefix tests/system --ignore-scripts --no-audit --no-fund
	$(BIN)/pytest -n 2 --dist worksteal tests/system/test_*.py

bench: setup
	$(BIN)/python benchmarks/run.py

docs: setup
	$(BIN)/python tests/support/interface.py

$(UV):
	$(PYTHON) -m venv .tools
	.tools/bin/pip install --quiet 'uv>=0.9'

.venv/.synced: pyproject.toml uv.lock | $(UV)
	$(UV) sync --quiet --locked --compile-bytecode --python $(PYTHON)
	touch $@
