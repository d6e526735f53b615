# Everything runs in a local environment, which the first target that needs it installs.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
# The tested release. The package itself accepts 2.11 and later.
TORCH := torch==2.13.0

.PHONY: demo test lint install clean

demo: install
	$(BIN)/emitprint demo
	@echo "To put emitprint on your PATH:  . $(BIN)/activate"

test: $(VENV)/.dev
	$(BIN)/python -m pytest

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy src
	$(BIN)/lint-imports

install: $(VENV)/.installed

clean:
	rm -rf .venv dist emitprint-demo

# PyTorch goes in first, or pip would fetch the newest release for the package's own range.
$(VENV)/.installed: pyproject.toml Makefile
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("emitprint needs Python 3.11 or later. Try: make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --disable-pip-version-check $(TORCH)
	$(BIN)/python -m pip install --disable-pip-version-check $(TORCH) -e .
	@touch $@

$(VENV)/.dev: $(VENV)/.installed
	$(BIN)/python -m pip install --disable-pip-version-check $(TORCH) -e '.[dev]'
	@touch $@
