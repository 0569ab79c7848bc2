# Every target makes the virtual environment first, if it is missing, out of date or broken.
WINDOWS := $(filter Windows_NT,$(OS))
PYTHON ?= $(if $(WINDOWS),python,python3)
VENV ?= .venv
BIN := $(VENV)/$(if $(WINDOWS),Scripts,bin)
STATE := $(shell $(BIN)/python -I .ci/venv-state 2>/dev/null)
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable

.PHONY: train test test-slow test-browser lint docs speed peers always
.PHONY: test-compatibility test-libraries test-lowest test-installed test-pythons test-bounds

train: $(VENV)/.installed
	$(BIN)/oldmaid train configs/headline.toml $(ARGS)

test: $(VENV)/.dev
	$(BIN)/pytest --numprocesses 2 -m "not slow" $(ARGS)

test-slow: $(VENV)/.dev
	$(BIN)/pytest --numprocesses 2 -m slow $(ARGS)

test-browser: $(VENV)/.dev
	$(BIN)/pytest --numprocesses 2 tests/browser/test_*.py $(ARGS)

# Each of these is one process, so run them with --jobs.
test-compatibility: test-libraries test-lowest test-installed test-pythons test-bounds

test-libraries: $(VENV)/.dev $(VENV)/.libraries
	$(BIN)/pytest $(filter-out %rllib.py,$(wildcard tests/libraries/test_*.py)) $(ARGS)

test-lowest: $(VENV)/.dev $(VENV)/.libraries
	.ci/lowest $(BIN)/python

# Numba's cache does not tell checked code from unchecked, so this has one of its own.
test-bounds: $(VENV)/.dev
	NUMBA_BOUNDSCHECK=1 NUMBA_CACHE_DIR=$(VENV)/bounds-checked \
	    $(BIN)/pytest -m "not slow" tests/envs/engine tests/agents/networks/test_compiled.py $(ARGS)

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

docs: $(VENV)/.docs
	$(BIN)/typer oldmaid_training.cli.app utils docs --name oldmaid --title Commands --output docs/commands.md
	$(BIN)/mkdocs build

speed: peers
	$(BIN)/oldmaid speed $(ARGS)

peers: $(VENV)/.peers

$(VENV)/.installed: pyproject.toml constraints.txt $(if $(filter installed,$(STATE)),,always)
ifeq ($(STATE),)
	@$(PYTHON) -c "import sys; sys.exit(not (3, 11) <= sys.version_info[:2] <= (3, 15))" 2>/dev/null || { \
	    echo "make installs oldmaid on Python 3.11 to 3.15, and $(PYTHON) is" \
	        "$$($(PYTHON) --version 2>&1 | grep '^Python' || echo 'not found'):" \
	        "name another, as in make $(MAKECMDGOALS) PYTHON=python3.12" >&2; exit 2; }
	@# Any other folder is removed only if it is a virtual environment, and not the checkout.
	@if [ -e $(VENV) -o -L $(VENV) ] && [ $(VENV) = .venv -o -e $(VENV)/pyvenv.cfg ] \
	    && [ ! -e $(VENV)/Makefile ]; then \
	    echo "$(VENV) does not work, so it is made again"; rm -rf $(VENV); fi
	$(PYTHON) -m venv $(VENV)
endif
	@echo "Installing oldmaid and its dependencies into $(VENV). For PyTorch's size, see docs/install.md"
	@$(INSTALL) .
	@touch $@

$(VENV)/.dev $(VENV)/.docs $(VENV)/.peers $(VENV)/.libraries: $(VENV)/.%: $(VENV)/.installed
	$(INSTALL) ".[$*]"
	@touch $@
