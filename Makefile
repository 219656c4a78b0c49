PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: run test lint format

# Offer the set-up once, then compile, watch and serve the wiki.
run: $(VENV)/.installed
	@test -e $(VENV)/.offered || { $(BIN)/memwiki setup && test -t 0 && touch $(VENV)/.offered; } || true
	@$(BIN)/python -c '$(WIKI_HAS_PAGES)' || echo 'The wiki is empty. To see it at work: $(BIN)/memwiki demo'
	$(BIN)/memwiki compile --watch --serve

WIKI_HAS_PAGES := from memwiki.core.home import Home; exit(not any(Home.open().wiki.glob("projects/*/*/**/*.md")))

# For example: make test ARGS="tests/hooks -k redaction"
test: $(VENV)/.installed-dev
	$(BIN)/pytest --numprocesses=auto --maxprocesses=4 --dist=worksteal $(ARGS)

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: $(VENV)/.installed-dev
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.version_info < (3, 11) and sys.exit("memwiki needs Python 3.11 or later. Name one: make PYTHON=python3.12")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	@touch $@

$(VENV)/.installed-dev: requirements-dev.txt $(VENV)/.installed
	$(BIN)/pip install --quiet --disable-pip-version-check --requirement $<
	@touch $@
