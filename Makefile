PYTHON ?= python3
BIN := .venv/bin

# Sourcing ROS 2, or leaving it, changes this name and so rebuilds the environment.
READY := .venv/ready-for-$(or $(ROS_DISTRO),wheels)

.PHONY: demo test lint bench environment

demo: environment
	$(BIN)/camplan demo

test: environment
	$(BIN)/python -m pytest

lint: environment
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: environment
	$(BIN)/python benchmarks/tick.py
	$(BIN)/python benchmarks/node_gap.py

environment: $(READY)
	@scripts/open3d_libraries.sh $(BIN)/python

$(READY): setup.py constraints.txt scripts/make_venv.sh
	scripts/make_venv.sh $(PYTHON) $@
