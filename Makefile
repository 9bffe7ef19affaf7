PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test lint test-cluster

run: .venv/installed
	$(BIN)/nerlib tag examples/corpus.txt --output build/example --overwrite
	$(BIN)/nerlib query build/example

test: .venv/installed
	$(BIN)/pytest

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@

# Google's and Amazon's clients slow every import of Beam, so these tests have an environment of their own.
test-cluster: .venv-cluster/installed
	.venv-cluster/bin/pytest tests/cluster

.venv-cluster/installed: pyproject.toml
	$(PYTHON) -m venv .venv-cluster
	.venv-cluster/bin/pip install --quiet uv
	.venv-cluster/bin/uv pip install --quiet --python .venv-cluster/bin/python --editable '.[cluster]'
	touch $@
