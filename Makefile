# Every target sets up what it needs in .venv.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: bench demo ui test test-cluster lint lock

demo: .venv/ready
	$(BIN)/harness +experiment=demo -j 2

ui: .venv/ready
	$(BIN)/harness ui

test: lint
	$(BIN)/pytest -n auto --maxprocesses 4 --dist loadfile

# As root, with the Debian packages that .ci/run installs. The daemons get a network of their own,
# and end with the test process whatever becomes of it.
test-cluster: .venv/dev .venv/ready
	PATH="$$PATH:/usr/sbin" unshare --net --uts --pid --fork --kill-child --mount-proc \
		sh -c '$(BIN)/pytest tests/cluster; exit $$?'

lint: .venv/dev .venv/ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The OPENBLAS variables would hold the peers to an older processor's code.
THREADS ?= 1
bench: .venv/ready
	$(BIN)/uv pip install --quiet --python $(BIN)/python -c requirements.lock -e '.[bench]'
	env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE OMP_NUM_THREADS=$(THREADS) \
		$(BIN)/python -m benchmarks.speed $(PARTS)

lock: .venv/bin/uv
	$(BIN)/uv pip compile pyproject.toml --all-extras --universal --python-version 3.11 \
		--no-header --no-annotate --quiet -o requirements.lock

.venv/bin/uv:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet uv

# Without bytecode, and where Python may not write it, every start takes three times as long.
.venv/installed: pyproject.toml requirements.lock | .venv/bin/uv
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python -c requirements.lock -e .
	@touch $@

.venv/dev: .venv/installed
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python -c requirements.lock -e '.[dev,slurm,umap]'
	@touch $@

# Numba's cache does not notice a change in a kernel that another one calls.
.venv/ready: .venv/installed $(wildcard harness/geometry/kernels/*.py)
	@rm -rf harness/geometry/kernels/__pycache__
	@touch $@
