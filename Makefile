PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/pip install --quiet --constraint constraints.txt --editable

.PHONY: demo test lint benchmark site

demo: .venv/.installed
	$(BIN)/parabench demo

test: lint
	$(BIN)/pytest

lint: .venv/.installed-with-extras
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy

benchmark: .venv/.installed-with-extras .venv/peer/.installed
	NKULULEKO_PYTHON=$(CURDIR)/.venv/peer/bin/python $(BIN)/python benchmark/speed $(ONLY)

site: .venv/.installed
	$(BIN)/parabench leaderboard check
	$(BIN)/parabench leaderboard build leaderboard/results --out site

# nkululeko needs an older pandas, so it gets an environment of its own, with our torch.
.venv/peer/.installed: | $(BIN)/pip
	$(PYTHON) -m venv .venv/peer
	.venv/peer/bin/pip install --quiet nkululeko==1.14.1 $$(grep -E '^(torch|transformers)==' constraints.txt)
	touch $@

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) .
	touch $@

.venv/.installed-with-extras: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) '.[opensmile,dask,umap,dev]'
	touch $@ .venv/.installed
