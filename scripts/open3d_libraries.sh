#!/bin/sh
# Installs the system libraries that Open3D's wheel links to, if any is missing. Usage: open3d_libraries.sh PYTHON
set -eu

[ "$(uname)" = Linux ] || exit 0
missing=
for pair in libEGL.so.1:libegl1 libGL.so.1:libgl1 libX11.so.6:libx11-6 libgomp.so.1:libgomp1 \
    libidn2.so.0:libidn2-0 libudev.so.1:libudev1 libusb-1.0.so.0:libusb-1.0-0; do
    "$1" -S -c "import ctypes; ctypes.CDLL('${pair%:*}')" 2>/dev/null || missing="$missing ${pair#*:}"
done
[ -z "$missing" ] || "$(dirname "$0")/apt_install.sh" $missing
