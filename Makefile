PYTHON ?= python3
VENV ?= .venv
CORPUS ?= demo/sample.jsonl
COHSPARK = $(VENV)/bin/cohspark

.PHONY: demo test lint

demo: $(VENV)/installed-spark demo/sample.jsonl
	$(COHSPARK) build "$(CORPUS)" --out demo/stats
	$(COHSPARK) segment examples/articles --stats demo/stats
	$(COHSPARK) rank examples/candidates --stats demo/stats

test: $(VENV)/installed-dev
	$(VENV)/bin/pytest

lint: $(VENV)/installed-dev
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/mypy

$(VENV)/installed-%: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(VENV)/bin/pip install --quiet --editable '.[$*]'
	touch $@

demo/sample.jsonl: examples/write_sample.py
	$(PYTHON) examples/write_sample.py $@
