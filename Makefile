PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
NODE := tests/node/node_modules
export PATH := $(BIN):$(CURDIR)/$(NODE)/.bin:$(PATH)

.PHONY: setup setup-matrix demo quick test matrix rare lint bench fuzz kills schema vsix

INSTALL := $(BIN)/python -m pip install --quiet --constraint tests/constraints.txt

setup: .venv/.ready $(NODE)/.ready

# It needs micromamba. As root on Debian, it installs Chromium and Rust as system packages.
setup-matrix: setup tests/node/agents/node_modules/.ready tests/node/newer/node_modules/.ready \
	.venv/.browser .venv/.toolchains vsix

.venv/.package: pyproject.toml tests/constraints.txt
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(INSTALL) pip
	$(INSTALL) --editable .
	touch $@

.venv/.ready: .venv/.package tests/support/hand_over.py
	$(INSTALL) --editable '.[dev]'
	$(BIN)/python -m tests.support.hand_over
	touch $@

.venv/.browser: .venv/.ready
	$(BIN)/python -m tests.support.browser
	touch $@

.venv/.toolchains: .venv/.ready tests/support/toolchains.py
	$(BIN)/python -m tests.support.toolchains
	touch $@

# Without the two variables, lefthook would install its hooks into this checkout.
# `npm ci` would refuse the lock file, which lacks some of OpenCode's optional platform builds.
%/node_modules/.ready: %/package.json %/package-lock.json
	cd $* && CI=true LEFTHOOK=0 npm install --no-save --no-audit --no-fund
	touch $@

vsix: editors/vscode/node_modules/.ready
	mkdir -p dist
	cd editors/vscode && npx vsce package --allow-missing-repository --skip-license --out ../../dist/lsp-recorder.vsix

demo: .venv/.package
	$(BIN)/lsp-recorder demo

quick: .venv/.ready
	$(BIN)/pytest --numprocesses auto -m "quick and not matrix and not rare"

test: setup
	$(BIN)/pytest --numprocesses auto -m "not matrix and not rare"

matrix: setup-matrix
	$(BIN)/pytest --numprocesses auto -m "matrix and not rare"

# Also needs clangd on PATH, and the right to mount a FUSE file system.
rare: setup-matrix
	test -x .venv/rare/bin/python || $(PYTHON) -m venv .venv/rare
	.venv/rare/bin/pip install --quiet basedpyright pyrefly jedi-language-server
	$(INSTALL) mfusepy
	$(BIN)/python -m tests.support.toolchains rare
	PATH="$(CURDIR)/.venv/rare/bin:$$PATH" $(BIN)/pytest --numprocesses auto -m rare

lint: .venv/.ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: setup-matrix
	test -x .venv/rival/bin/python || $(PYTHON) -m venv .venv/rival
	.venv/rival/bin/pip install --quiet lsp-devtools==0.4.0
	$(INSTALL) google-re2
	PATH="$$PATH:$(CURDIR)/.venv/rival/bin" $(BIN)/python -m tests.bench $(ONLY)

# A crash is saved in tests/fuzz/crashes, where `make test` tries it from then on.
fuzz: setup
	$(BIN)/python -m pip install --quiet atheris==3.0.0
	$(BIN)/python -m tests.fuzz $(or $(SECONDS),60) $(ONLY)

kills: setup
	KILLS=$(or $(KILLS),200) $(BIN)/pytest --numprocesses auto -m "not rare" tests/faults/test_kills.py

schema: .venv/.package
	$(BIN)/python -m lsp_recorder.model.schema > docs/note.schema.json
