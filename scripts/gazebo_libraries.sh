#!/bin/sh
# Installs Mesa where there is no EGL driver: Gazebo renders its sensors, even headless. Usage: gazebo_libraries.sh
set -eu

for driver in /usr/share/glvnd/egl_vendor.d/*.json; do
    [ ! -e "$driver" ] || exit 0
done
"$(dirname "$0")/apt_install.sh" libegl-mesa0 libgl1-mesa-dri
