# Every target sets up what it needs in .venv.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: bench demo ui test test-cluster test-kernels test-quick lint lock

demo: .venv/installed
	$(BIN)/harness +experiment=demo -j 2

ui: .venv/installed
	$(BIN)/harness ui

test: lint
	$(BIN)/pytest -n auto --maxprocesses 4 --dist loadfile

test-quick: .venv/dev
	$(BIN)/pytest -q -n auto --maxprocesses 4 --dist loadfile tests/formats tests/outcomes \
		tests/reference tests/tables $(addprefix tests/core/test_,$(addsuffix .py, \
		algorithms cohorts latent_class metrics preparation traits))

# As root, with the Debian packages that .ci/run installs. The daemons get a network of their own,
# and end with the test process whatever becomes of it.
test-cluster: .venv/dev
	PATH="$$PATH:/usr/sbin" unshare --net --uts --pid --fork --kill-child --mount-proc \
		sh -c '$(BIN)/pytest tests/cluster; exit $$?'

# The kernels for the oldest x86-64, with every index checked. Numba's cache ignores that setting.
test-kernels: .venv/dev
	NUMBA_BOUNDSCHECK=1 NUMBA_CPU_NAME=generic NUMBA_CACHE_DIR=.venv/checked-kernels \
		$(BIN)/pytest tests/core/test_algorithms.py tests/core/test_metrics.py

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The OPENBLAS variables would hold the peers to an older processor's code.
THREADS ?= 1
bench: .venv/installed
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
	$(BIN)/python -m compileall -q harness
	@touch $@

.venv/dev: .venv/installed
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python -c requirements.lock -e '.[dev,slurm,umap]'
	@touch $@
