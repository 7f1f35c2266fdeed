#!/bin/sh
# Runs a command in .gazebo, clear of any sourced ROS or Gazebo. Usage: in_gazebo.sh COMMAND...
set -e

unset PYTHONPATH PYTHONHOME LD_LIBRARY_PATH AMENT_PREFIX_PATH ROS_DISTRO RMW_IMPLEMENTATION
unset GZ_CONFIG_PATH GZ_SIM_SYSTEM_PLUGIN_PATH _ROS_WHEELS_BOOTSTRAP_COMPLETE
CONDA_PREFIX=$(cd "$(dirname "$0")/../.gazebo" && pwd)
export CONDA_PREFIX PATH="$CONDA_PREFIX/bin:$PATH" PYTHONNOUSERSITE=1
for script in "$CONDA_PREFIX"/etc/conda/activate.d/*gz*.sh; do
    . "$script"
done
exec "$@"
