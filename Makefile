PYTHON ?= python3
BIN := .venv/bin
# uv lives in an environment of its own, so that `uv sync` never removes it.
UV := .tools/uv/bin/uv

.PHONY: run test setup lint bench

run: setup
	$(BIN)/tollbridge-gateway migrate --verbosity 0
	$(BIN)/tollbridge-gateway catalog starter
	$(BIN)/tollbridge-gateway serve $(ARGS)

test: setup
	$(BIN)/pytest -n auto --maxprocesses 4 -q $(ARGS)

bench: setup
	$(BIN)/pytest -q -s -m benchmark tests/benchmarks $(ARGS)

setup: .venv/.synced

lint: setup
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

.venv/.synced: pyproject.toml bridge/pyproject.toml uv.lock | $(UV)
	$(UV) sync --frozen --quiet --compile-bytecode --python "$$($(PYTHON) -c 'import sys; print(sys.executable)')"
	@touch $@

$(UV):
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Tollbridge needs Python 3.11 or later. Name one with: make PYTHON=python3.11")'
	$(PYTHON) -m venv .tools/uv
	.tools/uv/bin/pip install --quiet 'uv>=0.14,<0.15'
