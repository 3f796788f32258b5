PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/pip install --quiet --disable-pip-version-check $(if $(CONSTRAINTS),--constraint $(CONSTRAINTS))

.PHONY: run demo test lint services bench screenshots constraints

run: $(VENV)/.app
	$(BIN)/swarms-tui $(ARGS)

demo: $(VENV)/.app
	$(BIN)/swarms-tui demo

test: $(VENV)/.dev
	$(BIN)/pytest --numprocesses=auto --maxprocesses=4 --dist=loadfile $(ARGS)

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

services:
	PYTHON=$(PYTHON) .ci/services

bench: $(VENV)/.dev services
	.ci/install_peer elia 3.12 'elia-chat==1.10.*'
	.ci/install_peer oterm 3.14 'oterm==0.26.*'
	$(BIN)/python -m benchmarks $(ARGS)

screenshots: $(VENV)/.dev
	$(BIN)/python -m screenshots

constraints: $(VENV)/.dev
	$(BIN)/pip freeze --exclude-editable > .ci/constraints.txt

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 15) and "swarms-tui needs Python 3.15 or newer. Name one, as in: make PYTHON=python3.15")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.app: pyproject.toml | $(BIN)/pip
	@echo "Installing into $(VENV). This takes a minute or two, once."
	$(INSTALL) --editable .
	@touch $@

$(VENV)/.dev: pyproject.toml | $(BIN)/pip
	$(INSTALL) --editable '.[dev]'
	@touch $@ $(VENV)/.app
