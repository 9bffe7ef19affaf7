PYTHON ?= python3

.PHONY: run test lint test-neural test-cluster bench

run: .venv/installed
	.venv/bin/nerlib tag examples/corpus.txt --output build/example --overwrite
	.venv/bin/nerlib query build/example

test: .venv/installed
	.venv/bin/pytest

lint: .venv/installed
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy

# These have environments of their own: PyTorch is large, and the cloud clients slow every import of Beam.
test-neural: .venv-neural/installed
	.venv-neural/bin/pytest tests/neural

test-cluster: .venv-cluster/installed
	.venv-cluster/bin/pytest tests/cluster

bench: .venv-bench/installed
	.venv-bench/bin/python -m benchmarks --data $(DATA)

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	.venv/bin/pip install --quiet --editable '.[dev]'
	touch $@

# uv resolves these larger sets of packages much faster than pip.
.venv-neural/installed: EXTRAS = neural-dev
.venv-cluster/installed: EXTRAS = cluster
.venv-bench/installed: EXTRAS = bench

%/installed: pyproject.toml
	$(PYTHON) -m venv $*
	$*/bin/python -m pip install --quiet uv
	$*/bin/uv pip install --quiet --compile-bytecode --python $*/bin/python --editable '.[$(EXTRAS)]'
	touch $@
