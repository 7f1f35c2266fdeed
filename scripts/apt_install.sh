#!/bin/sh
# Installs Debian or Ubuntu packages, or says how to. Usage: apt_install.sh PACKAGE...
set -eu

echo "Installing system packages: $*"
sudo=
[ "$(id -u)" -eq 0 ] || sudo=sudo
if command -v apt-get >/dev/null && command -v "${sudo:-env}" >/dev/null; then
    # One unreachable source fails the update, but seldom the installation.
    $sudo apt-get update -qq || true
    $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -qq --yes --no-install-recommends "$@" && exit
fi
echo "They could not be installed, which takes apt-get, and root or sudo." >&2
echo "Install these, or your system's equivalents, and try again: $*" >&2
exit 1
