PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt
# If it is installed, the tests use jemalloc, with which DuckDB plans their many small queries faster.
PYTEST := LD_PRELOAD=$(firstword $(wildcard /usr/lib/*/libjemalloc.so.2)) $(BIN)/pytest -n auto --dist loadfile

.PHONY: run test test-slow lint docs soak bench year wheel fleet-test

run: .venv/installed  ## The whole job on the bundled sample, offline
	@$(BIN)/kernelhouse run --sample

test: .venv/installed-dev  ## The tests; those on a GPU or a browser skip without it
	$(PYTEST) --no-loadscope-reorder -m 'not slow'

test-slow: .venv/installed-dev  ## The longest: Dagster, real data, the docs' examples, and whole reruns
	$(PYTEST) -m slow

lint: .venv/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

docs: .venv/installed-dev  ## Rewrite the generated reference pages
	$(BIN)/python docs/generate.py

soak: .venv/installed-dev  ## Kill 50 runs at random moments, and check that nothing is lost
	$(BIN)/pytest -n 2 -rP tests/pipeline/check_soak.py

bench: .venv/installed-bench  ## Loading and query speed, beside dlt
	$(BIN)/python -m benchmarks.ingest

year: .venv/installed  ## A year of daily use, beside a home that got the same runs at once
	$(BIN)/python -m benchmarks.year

wheel: .venv/installed-dev  ## Build the wheel, and try it in a new environment outside the checkout
	$(BIN)/pytest -n 2 tests/install/check_install.py

fleet-test: .venv/installed-dev .venv/installed-fleet  ## Two workers on Redis and PostgreSQL, one of them killed
	$(BIN)/pytest tests/pipeline/orchestration/fleet/check_fleet.py

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(None if sys.version_info >= (3, 11) else "kernelhouse needs Python 3.11 or newer: try make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing into .venv; the first time takes a few minutes."
	@$(PIP) --editable .
	@touch $@

.venv/installed-%: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing the extra [$*] into .venv."
	@$(PIP) --editable '.[$*]'
	@touch $@ .venv/installed
