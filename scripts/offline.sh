#!/bin/sh
# Runs a command in a network namespace that has only loopback, where that is allowed. Usage: offline.sh COMMAND...
set -eu

# Gazebo's processes find each other by multicast.
loopback='(PATH=$PATH:/usr/sbin:/sbin; ip link set lo up multicast on && ip route add 224.0.0.0/4 dev lo)'
if unshare --map-root-user --net sh -c "$loopback" 2>/dev/null; then
    exec unshare --map-root-user --net sh -c "$loopback"' && exec "$@"' sh "$@"
fi
exec "$@"
