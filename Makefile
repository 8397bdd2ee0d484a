PYTHON ?= python3
# Tests spend part of their time waiting, so there is one more process than there are cores.
PROCESSES ?= $(shell echo $$(($$(getconf _NPROCESSORS_ONLN) + 1)))
MARKERS ?= not slow
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt
CATALOGUE := opensolve/locale/zh_Hans/LC_MESSAGES/django

.PHONY: run test install check constraints messages

run: .venv/runs
	@$(BIN)/opensolve migrate
	@exec $(BIN)/opensolve serve $(ARGS)

test: install
	$(BIN)/pytest --numprocesses $(PROCESSES) --dist loadfile --no-loadscope-reorder -m "$(MARKERS)" $(ARGS)

install: .venv/develops

check: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python manage.py makemigrations --check --dry-run --settings tests.settings

constraints: install
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --all-extras --no-header --no-annotate \
		--output-file constraints.txt pyproject.toml

# Needs GNU gettext. The compiled catalogue is committed, so that running the site does not.
messages: install
	$(BIN)/python manage.py makemessages --settings tests.settings --locale zh_Hans --extension html,txt,py \
		--ignore .venv --ignore tests --ignore benchmarks --add-location file --no-obsolete --no-wrap
	msgfmt --check --output-file $(CATALOGUE).mo $(CATALOGUE).po

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "OpenSolve needs Python 3.11 or later.")'
	$(PYTHON) -m venv .venv

.venv/runs: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing OpenSolve into .venv. The first time, this takes a minute or two."
	@$(PIP) --editable .
	@$(PIP) --only-binary xllamacpp --editable '.[local]' \
		|| echo "Local models are not available on this platform. Use a provider key, Ollama or a roster."
	@touch $@

.venv/develops: .venv/runs
	@echo "Installing the tools for tests and checks."
	@$(PIP) --editable '.[dev]'
	@touch $@
