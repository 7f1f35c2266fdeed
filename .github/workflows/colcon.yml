# Not yet run: actionlint passes it, but it has never been on GitHub or in these images.
# The steps are those of docs/install.md.
name: colcon

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  build-and-test:
    strategy:
      fail-fast: false
      matrix:
        distribution: [humble, jazzy, kilted, lyrical]
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    container:
      image: ros:${{ matrix.distribution }}-ros-base
      options: --shm-size=1g # Fast DDS passes large clouds through shared memory.
    env:
      DEBIAN_FRONTEND: noninteractive
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
        with:
          path: src/camplan_ros

      - name: Install the system's packages
        run: |
          apt-get update
          rosdep update --rosdistro "$ROS_DISTRO"
          rosdep install --from-paths src --ignore-src -y

      - name: Install what rosdep lacks
        run: |
          /usr/bin/python3 -m venv --system-site-packages .venv
          touch .venv/COLCON_IGNORE
          numpy=$(/usr/bin/python3 -c 'import numpy; print(numpy.__version__[0])')
          .venv/bin/pip install "numpy==$numpy.*" 'numba>=0.60' 'scipy>=1.10' 'coverage>=7.6.1' open3d-cpu \
            'shapely>=2.1' bvhio mcap rosbags pymavlink pyserial

      - name: Build
        run: |
          # shellcheck source=/dev/null
          source "/opt/ros/$ROS_DISTRO/setup.bash"
          .venv/bin/python -m colcon build --packages-select camplan_ros

      - name: Test
        run: |
          # shellcheck source=/dev/null
          source install/setup.bash
          .venv/bin/python -m colcon test --packages-select camplan_ros --python-testing pytest \
            --event-handlers console_direct+ --return-code-on-test-failure
