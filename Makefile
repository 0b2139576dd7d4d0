# Each target makes what it needs in .venv. Requires Python 3.15 or later: select it with make PYTHON=python3.15.
PYTHON ?= python3
BIN := .venv/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
COMMA := ,
ARGS = --game spider --suits 4 --seeds 0-9999
FINDINGS = $(filter-out __init__ eight_percent,$(basename $(notdir $(wildcard experiments/findings/*.py))))
PIP_INSTALL = $(BIN)/python -m pip install --quiet --disable-pip-version-check
PYTEST = $(BIN)/python -m pytest --numprocesses auto --maxprocesses 4 --dist worksteal

.PHONY: run install compiled test test-experiments bounds test-rest lint findings notebooks

run: install
	$(BIN)/solve $(ARGS)

install: .venv/.installed

compiled: .venv/.with-test
	$(BIN)/python -m solver compile

test: compiled
	$(PYTEST) --ignore tests/experiments

# A quick trial of each experiment, and the notebooks
test-experiments: compiled
	$(PYTEST) tests/experiments

# Compiled code checks no index unless it is asked to. One process, since two would compile the same kernels.
bounds: .venv/.with-test
	NUMBA_BOUNDSCHECK=1 $(BIN)/python -m pytest -q -m bounds --ignore tests/experiments

# Every test and experiment that `bounds` does not run
test-rest: compiled
	$(PYTEST) -m "not bounds" --durations 20

lint: .venv/.with-lint .venv/.with-test node_modules/.installed
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	npm run --silent lint

notebooks: .venv/.with-notebooks
	$(BIN)/jupyter lab notebooks

# This resumes where it was interrupted, unless the code has changed. eight_percent draws the others' tables.
findings: .venv/.with-test
	for name in $(FINDINGS) eight_percent quotes; do $(BIN)/python -m experiments $$name || exit 1; done

.venv/.installed: pyproject.toml
	@$(PYTHON) -c "import sys; sys.exit('Python 3.15 or later is required: make PYTHON=...' if sys.version_info < (3, 15) else 0)"
	$(PYTHON) -m venv .venv
	$(PIP_INSTALL) --editable .
	@touch $@

# Biome and tsc, for the pages' JavaScript. package.json pins them, so there is no lock file.
node_modules/.installed: package.json
	npm install --silent --no-package-lock --no-audit --no-fund --engine-strict
	@touch $@

# One pip run is faster than several, so the stem may name several extras, as in .venv/.with-lint,test.
.venv/.with-%: .venv/.installed
	$(PIP_INSTALL) --only-deps ".[$*]"
	@touch $@ $(addprefix .venv/.with-,$(subst $(COMMA), ,$*))
