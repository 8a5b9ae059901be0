PYTHON ?= $(shell command -v python3.11 || echo python3)
BIN := .venv/bin

.PHONY: demo test test-all lint tools

demo: .venv/.demo
	$(BIN)/warmspot demo

test: .venv/.dev
	$(BIN)/pytest

test-all: .venv/.dev tools
	for script in .ci/tools/slow/*.sh; do bash $$script || exit; done
	$(BIN)/pytest -m ''

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# Independent programs that the tests talk to.
tools: .venv/.dev
	for script in .ci/tools/*.sh; do bash $$script || exit; done

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/.demo: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[ground]'
	touch $@

.venv/.dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[ground,models,dev]'
	touch $@
