#!/bin/sh
# Builds .gazebo: Gazebo from conda-forge, with the ROS wheels and the package. Usage: make_gazebo.sh MARKER_FILE
set -eu
marker=$1
packages="python=3.11 pip gz-sim9 gz-transport14-python gz-msgs11-python"

fail() {
    echo "$*" >&2
    exit 1
}

[ "$(uname -sm)" = "Linux x86_64" ] ||
    fail "The rclpy wheels need Linux on x86-64, and this is $(uname -sm)." \
        "Install ROS 2 and ros_gz, and use: ros2 launch camplan_ros gazebo.launch.py"

if [ "$(cat .gazebo/packages 2>/dev/null)" != "$packages" ]; then
    conda=$(command -v micromamba || command -v mamba || command -v conda) ||
        fail "Gazebo comes from conda-forge, which takes micromamba, mamba or conda, and none is on PATH." \
            "Install one (micromamba is a single file, and needs no root), and try again."
    echo "Installing Gazebo into .gazebo. This takes 3 GB, and a few minutes."
    rm -rf .gazebo
    "$conda" create --quiet --yes --prefix "$PWD/.gazebo" --override-channels --channel conda-forge $packages
    touch .gazebo/COLCON_IGNORE
    echo "$packages" >.gazebo/packages
fi

echo "Installing the Python packages into .gazebo."
scripts/in_gazebo.sh python -m pip install --quiet --no-compile --editable '.[ros,walkers,test]' --constraint constraints.txt
touch "$marker"
