PYTHON ?= python3
# nkululeko, the peer in the benchmarks, needs older libraries.
PEER_PYTHON ?= python3.13
BIN := .venv/bin
INSTALL := $(BIN)/pip install --quiet --constraint constraints.txt --editable

# An environment that exists keeps the Python that made it.
IN_USE := $(firstword $(wildcard $(BIN)/python) $(PYTHON))
ifneq ($(shell $(IN_USE) -c 'import sys; print(sys.version_info >= (3, 15))' 2>/dev/null),True)
$(error parabench needs Python 3.15 or later, and $(IN_USE) is not. Delete any .venv, then run: make PYTHON=python3.15)
endif

.PHONY: demo test lint benchmark site pins

demo: .venv/.installed
	$(BIN)/parabench demo

# Threads that spin while they wait would starve the other workers.
test: lint
	OMP_WAIT_POLICY=passive $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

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

# Pins the latest release of everything. The libraries that torch itself pins differ by platform, and are left to it.
pins: | $(BIN)/pip
	$(BIN)/pip install --quiet --upgrade uv
	echo '# Versions for development and CI, from `make pins`. Users get the ranges in pyproject.toml.' > .venv/pins
	$(BIN)/uv pip compile pyproject.toml --all-extras --python $(BIN)/python --no-header --no-annotate > .venv/latest
	grep -vE '^(nvidia-|cuda-|triton=)' .venv/latest >> .venv/pins
	mv .venv/pins constraints.txt

# The peer gets an environment of its own, with our torch.
.venv/peer/.installed: | $(BIN)/pip
	$(PEER_PYTHON) -m venv .venv/peer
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
