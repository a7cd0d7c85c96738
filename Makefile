PYTHON ?= python3
BIN := .venv/bin
PEERS := .venv-peers
LOCK := $(BIN)/uv pip compile --universal --python-version 3.11 --generate-hashes --no-header --no-annotate --quiet
PYTEST := $(BIN)/pytest -q -n auto
TYPES := types-linux types-darwin types-win32
SAMPLE := examples/sessions
SESSIONS ?= $(SAMPLE)
# The sample has one day. Other transcripts default to yesterday.
DATE ?= $(if $(filter $(SAMPLE),$(SESSIONS)),2026-04-14)

.PHONY: run test test-slow test-models test-all test-crash test-agents bench train install lint $(TYPES) wheels lock

run: install
	@$(BIN)/extract --workspace . --sessions "$(SESSIONS)" $(if $(DATE),--date "$(DATE)")
	@if [ -f memory/learned.md ]; then echo; cat memory/learned.md; fi

test: install
	$(PYTEST) -m "not slow and not models"

test-slow: install
	$(PYTEST) -m "slow and not models"

test-models: install
	$(PYTEST) -m models

test-all: install
	$(PYTEST)

test-crash: install
	$(PYTEST) tests/crash --every-step

test-agents: install
	tests/real_agents/run.sh

bench: install $(PEERS)/installed
	$(BIN)/python -m benchmarks.peers $(if $(LOCOMO),--locomo "$(LOCOMO)")
	@echo
	$(BIN)/python -m benchmarks.budget_check

train: install
	$(BIN)/python -m training.train

install: .venv/installed

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	@$(MAKE) --no-print-directory -j 3 $(TYPES)

$(TYPES): types-%: install
	$(BIN)/mypy --platform $* --cache-dir .mypy_cache/$*

wheels: install
	.ci/wheels

lock: install
	$(LOCK) pyproject.toml --extra dev -o requirements.lock
	$(LOCK) benchmarks/peers/requirements.in -o benchmarks/peers/requirements.lock

.venv/installed: pyproject.toml requirements.lock
	@$(PYTHON) -c 'import sys; sys.exit("Python 3.11 or later is needed: make PYTHON=python3.11" if sys.version_info < (3, 11) else 0)'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode --require-hashes -r requirements.lock
	$(BIN)/uv pip install --quiet --python $(BIN)/python --no-deps --editable .
	touch $@

$(PEERS)/installed: benchmarks/peers/requirements.lock | install
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python $(PEERS)
	$(BIN)/uv pip install --quiet --python $(PEERS)/bin/python --compile-bytecode --require-hashes -r $<
	touch $@
