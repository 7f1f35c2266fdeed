#!/bin/sh
# Runs a command with the packages that make_interfaces.sh has put in a prefix. Usage: with_interfaces.sh PREFIX COMMAND...
set -eu
prefix=$(realpath -m "$1")
shift
for packages in "$prefix"/lib/python*/site-packages; do
    [ ! -d "$packages" ] || export PYTHONPATH="$packages${PYTHONPATH:+:$PYTHONPATH}" \
        LD_LIBRARY_PATH="$prefix/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
done
exec "$@"
