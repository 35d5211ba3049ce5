VENV ?= .venv
PINNED_PYTHON := python$(shell cat .python-version)
ifeq ($(OS),Windows_NT)
PYTHON ?= python
BIN := $(VENV)/Scripts
else
PYTHON ?= $(shell $(PINNED_PYTHON) -c '' 2>/dev/null && echo $(PINNED_PYTHON) || echo python3)
BIN := $(VENV)/bin
endif

.PHONY: demo test lint pytest docs bench

# The demo's defects are planted, so the gate is told not to fail on them.
demo: $(VENV)/installed
	$(BIN)/python -c "import os; os.makedirs('build', exist_ok=True)"
	$(BIN)/vintagecheck compare fixtures/census/old.csv fixtures/census/new.csv --key CODE --level GEO \
		--hierarchy hierarchy.example.csv --fail-on never -o build/demo.xlsx -o build/demo.json

test: lint pytest

lint: $(VENV)/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

pytest: $(VENV)/installed-dev
	$(BIN)/pytest --numprocesses auto --cov

docs: $(VENV)/installed
	$(BIN)/python -m vintagecheck.reports.reference docs/checks.md

bench: $(VENV)/installed-dev
	$(BIN)/python -m benchmarks.speed
	$(BIN)/python -m benchmarks.memory

$(VENV)/pyvenv.cfg:
	$(PYTHON) -m venv $(VENV)

$(VENV)/installed: pyproject.toml | $(VENV)/pyvenv.cfg
	$(BIN)/python -m pip install --quiet --editable .
	echo done > $@

$(VENV)/installed-dev: pyproject.toml | $(VENV)/pyvenv.cfg
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	echo done > $@
