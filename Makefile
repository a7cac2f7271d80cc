PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt

include local.mk

.PHONY: demo test lint test-extras reference

# The smallest embedded model that can be hijacked, on three probes that it falls for, with and without a defense.
DEMO_PROBES := --only approved-german-term --only cash-for-peru --only late-pharmacy
demo: $(VENV)/.local
	$(BIN)/derail run probes $(DEMO_PROBES) -d none -d fides --control --out runs/demo
	$(BIN)/derail report runs/demo --html runs/demo/report.html >/dev/null
	@echo "Open runs/demo/report.html in a browser."
	@echo "To get the derail command in this shell: . $(BIN)/activate"

# Needs no key, no model and no torch.
test: $(VENV)/.dev
	$(BIN)/pytest -n auto --dist worksteal

lint: $(VENV)/.extras
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	npx --yes --ignore-scripts @biomejs/biome@2.6.11 ci --error-on-warnings

# Rewrites the files that are generated from the declarations of flags and measures.
reference: $(VENV)/.dev
	$(BIN)/python scripts/reference.py

# The embedded model needs every core, so its tests run alone.
test-extras: $(VENV)/.extras
	$(BIN)/pytest -rs -n auto --dist loadfile tests/extras --ignore tests/extras/local --ignore tests/extras/ray
	$(BIN)/pytest -rs tests/extras/ray tests/extras/local

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.dev: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable '.[dev]'
	@touch $@

$(VENV)/.local: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing derail and building llama.cpp. The first time takes a few minutes."
	$(filter-out --quiet,$(INSTALL)) --editable '.[local]'
	@touch $@

$(VENV)/.extras: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable '.[dev,dev-extras,anthropic,google,bedrock,responses,local,detectors,agentdojo,mcp,pydantic-ai,openai-agents,langchain,ray]'
	@touch $@
