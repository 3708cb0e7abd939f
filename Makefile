# Every target makes the environment that it needs, so Python 3.11+ and make are enough.
PYTHON ?= python3
# The peer in the benchmark needs Python 3.12.
PEER_PYTHON ?= python3.12
BIN := .venv/bin

.PHONY: demo test test-lowest lint gallery bench

demo: .venv/.base
	$(BIN)/otsampling sample meshes/crescent.obj -n 256 --init box --iterations 30 --seed 0 \
		-o svg_out/crescent.svg --plot svg_out/crescent_convergence.png

test: .venv/.test
	$(BIN)/pytest -q -n auto --dist loadfile

test-lowest: .venv/.base
	$(BIN)/pip install -q uv
	$(BIN)/uv venv -q --clear --python $(BIN)/python .venv-lowest
	$(BIN)/uv pip install -q -p .venv-lowest --resolution lowest-direct -e ".[test]"
	.venv-lowest/bin/pytest -q -n auto --dist loadfile

lint: .venv/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

gallery: demo
	set -e; for script in docs/figures/[a-z]*.py; do $(BIN)/python $$script; done

bench: .venv/.base .venv-peer/.base
	$(BIN)/python benchmarks/peers.py .venv-peer/bin/python $(ROWS)
	$(BIN)/python benchmarks/volumes.py

.venv/.base: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q -e .
	touch $@

.venv/.test .venv/.lint: .venv/.%: .venv/.base
	$(BIN)/pip install -q -e ".[$*]"
	touch $@

.venv-peer/.base:
	$(PEER_PYTHON) -m venv .venv-peer
	.venv-peer/bin/pip install -q sdot==2026.10.22.1 jax matplotlib
	touch $@
