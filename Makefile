PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
NODE := tests/node/node_modules
export PATH := $(BIN):$(CURDIR)/$(NODE)/.bin:$(PATH)

.PHONY: setup demo test lint bench schema

setup: .venv/.ready $(NODE)/.ready

.venv/.ready: pyproject.toml tests/constraints.txt
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint tests/constraints.txt pip
	$(BIN)/python -m pip install --quiet --constraint tests/constraints.txt --editable '.[dev]'
	touch $@

# Without the two variables, lefthook would install its hooks into this checkout.
$(NODE)/.ready: tests/node/package.json tests/node/package-lock.json
	cd tests/node && CI=true LEFTHOOK=0 npm ci --no-audit --no-fund
	touch $@

demo: setup
	$(BIN)/lsp-recorder demo

test: setup
	$(BIN)/pytest --numprocesses auto

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: setup
	$(BIN)/python -m tests.bench $(ONLY)

schema: setup
	$(BIN)/python -m lsp_recorder.model.schema > docs/note.schema.json
