PYTHON ?= python3
VENV ?= .venv
BYTECITE_BENCH ?= build/bench
export BYTECITE_BENCH
# Without bytecode on disk, each process would take seconds longer to import Beam.
unexport PYTHONDONTWRITEBYTECODE
export PATH := $(abspath $(VENV))/bin:$(PATH)

INSTALL = $(VENV)/bin/uv pip install --quiet --compile-bytecode --python $(VENV)/bin/python --constraints requirements.lock
RECIPE = pyproject.toml setup.py requirements.lock
CORPUS = build/demo

.PHONY: demo test lint bench lock

demo: $(VENV)/has-product
	@rm -rf $(CORPUS)
	$(VENV)/bin/bytecite ingest fixtures/demo --to $(CORPUS)
	@echo
	$(VENV)/bin/bytecite reprocess $(CORPUS) --rejected --encoding declared
	@echo
	$(VENV)/bin/bytecite status $(CORPUS)
	@echo
	$(VENV)/bin/bytecite find $(CORPUS) "en droits. Ils sont doués de raison"
	@echo
	$(VENV)/bin/bytecite cite $(CORPUS) fixtures/demo/french.txt 0 12

test: $(VENV)/has-test
	$(VENV)/bin/pytest --numprocesses auto --maxprocesses 4 --dist worksteal

lint: $(VENV)/has-test $(VENV)/has-lint
	.ci/lint

bench: $(VENV)/has-bench $(BYTECITE_BENCH)/folder
	$(VENV)/bin/python -m benchmarks.boundary
	$(VENV)/bin/python -m benchmarks.pipeline

lock: $(VENV)/bin/uv
	$(VENV)/bin/uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate \
		--all-extras --group test --group lint --group bench pyproject.toml --output-file requirements.lock

$(VENV)/bin/uv:
	$(PYTHON) -m venv $(VENV)
	$(VENV)/bin/python -m pip install --quiet uv

$(VENV)/has-product: $(RECIPE) | $(VENV)/bin/uv
	$(INSTALL) --editable .
	@touch $@

$(VENV)/has-%: $(RECIPE) | $(VENV)/bin/uv
	$(INSTALL) --editable ".[all]" --group $*
	@touch $@

$(BYTECITE_BENCH)/folder:
	$(PYTHON) benchmarks/make_corpora.py $(BYTECITE_BENCH)
