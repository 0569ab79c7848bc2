# Every target makes the virtual environment first, if it is missing or out of date.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable

.PHONY: train test test-slow test-browser lint speed peers
.PHONY: test-compatibility test-libraries test-lowest test-installed test-pythons

train: $(VENV)/.installed
	$(BIN)/oldmaid train configs/headline.toml $(ARGS)

test: $(VENV)/.dev
	$(BIN)/pytest --numprocesses 2 -m "not slow" $(ARGS)

test-slow: $(VENV)/.dev
	$(BIN)/pytest --numprocesses 2 -m slow $(ARGS)

test-browser: $(VENV)/.dev
	$(BIN)/pytest tests/browser/test_*.py $(ARGS)

# Each of these is one process, so run them with --jobs.
test-compatibility: test-libraries test-installed test-lowest test-pythons

test-libraries: $(VENV)/.dev $(VENV)/.libraries
	$(BIN)/pytest $(filter-out %rllib.py,$(wildcard tests/libraries/test_*.py)) $(ARGS)

test-lowest: $(VENV)/.dev $(VENV)/.libraries
	.ci/lowest $(BIN)/python

test-installed:
	.ci/installed $(PYTHON)

test-pythons: test-python3.12 test-python3.13

test-python3.%:
	.ci/other-python 3.$*

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

speed: peers
	$(BIN)/oldmaid speed $(ARGS)

peers: $(VENV)/.peers

$(VENV)/.installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	@echo "Installing oldmaid and its dependencies into $(VENV)"
	@$(INSTALL) .
	@touch $@

$(VENV)/.dev $(VENV)/.peers $(VENV)/.libraries: $(VENV)/.%: $(VENV)/.installed
	$(INSTALL) ".[$*]"
	@touch $@
