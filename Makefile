PYTHON ?= python3
BIN := .venv/bin

# Sourcing ROS 2, or leaving it, changes this name and so rebuilds the environment.
READY := .venv/ready-for-$(or $(ROS_DISTRO),wheels)

# These run real nodes against the clock: two at a time.
LIVE_TESTS := test/cli/test_demo.py test/ros

IN_GAZEBO := scripts/in_gazebo.sh
# A window may need the network to reach its display.
OFFLINE := $(if $(DISPLAY)$(WAYLAND_DISPLAY),,scripts/offline.sh)

.PHONY: demo test lint manual kernels bench bench-more soak gazebo test-gazebo test-nav2 test-sitl types environment bench-environment gazebo-environment

demo: environment
	$(BIN)/camplan demo

test: environment types
	$(BIN)/python -m pytest -n auto --maxprocesses 4 --dist worksteal $(LIVE_TESTS:%=--ignore %)
	scripts/with_interfaces.sh .venv/types $(BIN)/python -m pytest -n 2 --dist worksteal $(LIVE_TESTS) --ignore test/ros/nav2
	scripts/with_interfaces.sh .venv/nav2 $(BIN)/python -m pytest -n 2 --dist worksteal test/ros/nav2

lint: environment
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

manual: environment
	$(BIN)/mkdocs build

# With an empty cache, each test worker would compile the same kernels for itself.
kernels: environment
	$(BIN)/python -c 'from camplan_ros import Config, Navigator; Navigator(Config())'

bench: bench-environment
	$(BIN)/python benchmarks/speed.py $(ROWS)

bench-more: bench-environment
	$(BIN)/python benchmarks/swap.py
	$(BIN)/python benchmarks/thesis_scenes.py
	$(BIN)/python benchmarks/endurance.py
	$(BIN)/python benchmarks/routers.py

soak: bench-environment
	$(BIN)/python benchmarks/soak.py $(MINUTES:%=--minutes %)

# A peer that does not install only skips its row.
bench-environment: environment
	-$(BIN)/python -m pip install --quiet --editable '.[bench]'

gazebo: gazebo-environment
	$(OFFLINE) $(IN_GAZEBO) camplan gazebo fly --vehicle "$${VEHICLE:-quadrotor}" --sensor "$${SENSOR:-}" $${MISSION:+--mission "$$MISSION"} -- "$${WORLD:-}"

test-gazebo: gazebo-environment
	scripts/offline.sh $(IN_GAZEBO) env CAMPLAN_TEST_GAZEBO=1 python -m pytest test/gazebo -v -k "$${ONLY:-}"

# Nav2's own simple commander, on the types of its Jazzy and Kilted branches.
test-nav2: environment
	scripts/test_nav2.sh $(BIN)/python "$${NAV2:?Give NAV2=<a git clone of navigation2>}"

# Each firmware that is named: ARDUCOPTER, PX4, and with XRCE_AGENT too, PX4 over DDS.
test-sitl: environment
	@test -x "$${ARDUCOPTER:-$${PX4:?Give ARDUCOPTER=<the arducopter binary>, or PX4=<the px4 binary>}}" || \
		{ echo "$${ARDUCOPTER:-$$PX4} is no program. Build the firmware for SITL first." >&2; exit 2; }
	scripts/offline.sh $(BIN)/python -m pytest -n $(if $(PX4),0,2) --dist worksteal test/ros/sitl -k "$${ONLY:-}"

gazebo-environment: .gazebo/ready
	@scripts/open3d_libraries.sh .gazebo/bin/python
	@scripts/gazebo_libraries.sh

.gazebo/ready: setup.py constraints.txt scripts/make_gazebo.sh
	scripts/make_gazebo.sh $@

# Beside a sourced ROS, its own packages are tested, where it has them.
types: $(if $(ROS_DISTRO),,.venv/types/ready .venv/nav2/ready)

.venv/types/ready: test/ros/interfaces.py | $(READY)
	rm -rf .venv/types
	$(BIN)/python $< .venv/types/source
	scripts/make_interfaces.sh $(BIN)/python .venv/types .venv/types/source/*
	touch $@

# Apart from the others, since a node that finds nav2_msgs serves Nav2's actions.
.venv/nav2/ready: test/ros/nav2_interfaces.py | $(READY)
	rm -rf .venv/nav2
	$(BIN)/python $< .venv/nav2/source
	scripts/make_interfaces.sh $(BIN)/python .venv/nav2 .venv/nav2/source/geographic_msgs .venv/nav2/source/nav2_msgs
	touch $@

environment: $(READY)
	@scripts/open3d_libraries.sh $(BIN)/python

$(READY): setup.py constraints.txt scripts/make_venv.sh scripts/make_tf2_msgs.sh scripts/make_interfaces.sh
	scripts/make_venv.sh $(PYTHON) $@
