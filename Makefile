PYTHON ?= python3
BIN := .venv/bin
# The release that the tests run on. Any later one works.
TORCH := torch==2.13.0

.PHONY: demo test lint check-install

demo: .venv/installed
	$(BIN)/chrono train sample_data/parking.csv --target occupancy --model .venv/demo.chrono
	$(BIN)/chrono predict --model .venv/demo.chrono

test: .venv/installed-dev
	OMP_NUM_THREADS=1 $(BIN)/pytest -n auto --dist loadfile

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

check-install:
	PYTHON=$(PYTHON) TORCH=$(TORCH) sh .ci/check-install

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet $(TORCH) --editable .
	$(BIN)/python -m compileall -q chronocli
	touch $@

.venv/installed-dev: .venv/installed
	$(BIN)/pip install --quiet $(TORCH) --editable '.[dev,cluster]'
	touch $@
