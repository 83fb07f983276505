PYTHON ?= python3
BIN := .venv/bin
CREATE_VENV := $(PYTHON) -m venv
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt

.PHONY: run demo test quick lint install dev translations docs

run: install
	$(BIN)/lexmed serve $(ARGS)

demo: install
	$(BIN)/lexmed demo $(ARGS)

# One thread for each process: the suite is parallel already, and its matrices are small.
# Without cached bytecode, each of the many commands that the tests run would compile the source anew.
test: dev
	PYTHONDONTWRITEBYTECODE= OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile --no-loadscope-reorder $(ARGS)

quick:
	@$(MAKE) --no-print-directory test ARGS='-q -m "not (browser or server or database or slow)" $(ARGS)' DATABASE_URL=

# mypy loads the settings, which would otherwise make a data directory in the developer's home.
lint: dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	LEXMED_HOME=.venv/home $(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/deptry --no-ansi .

docs: dev
	$(BIN)/pytest tests/manual --write-docs $(ARGS)

translations: install
	LEXMED_HOME=.venv/home $(BIN)/lexmed makemessages --locale de --no-location --no-obsolete --no-wrap --ignore tests --ignore benchmarks
	LEXMED_HOME=.venv/home $(BIN)/lexmed compilemessages --ignore .venv

install: .venv/installed
dev: .venv/installed-dev

.venv/installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Lexmed needs Python 3.11 or later: make PYTHON=python3.12")'
	$(CREATE_VENV) .venv
	@echo "Installing Lexmed and its libraries into .venv, which takes a minute or two."
	$(INSTALL) --editable .
	@touch $@

.venv/installed-dev: .venv/installed
	$(INSTALL) --editable '.[dev]'
	@touch $@
