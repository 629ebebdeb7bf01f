PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo ui test test-engines test-encoder test-cluster lint

demo: .venv/.installed
	$(BIN)/polytopic demo

ui: .venv/.installed
	$(BIN)/polytopic ui --out polytopic-demo

# A file's tests share fixtures, so each file goes to one process.
test: .venv/.installed-dev
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

# Also needs spaCy's English model: .venv/bin/python -m spacy download en_core_web_sm
test-engines: .venv/.installed-dev .venv/.installed-engines
	$(BIN)/pytest -m engines --fail-on-skip

test-encoder: .venv/.installed-dev .venv/.installed-embedding
	$(BIN)/pytest -m encoder --fail-on-skip

# Also needs SeaweedFS's `weed` on the PATH: see docs/development.md.
test-cluster: .venv/.installed-dev .venv/.installed-cluster
	$(BIN)/pytest -m cluster --fail-on-skip

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

$(BIN)/python:
	$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "polytopic needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable .
	touch $@

# An extra of pyproject.toml, such as dev or bench.
.venv/.installed-%: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[$*]'
	touch .venv/.installed $@
