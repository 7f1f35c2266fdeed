#!/bin/sh
# Runs Nav2's own simple commander against the node, on each release's types. Usage: test_nav2.sh PYTHON CLONE
set -eu
python=$1
clone=$2
scripts=$(cd "$(dirname "$0")" && pwd)

for release in ${RELEASES:-jazzy kilted}; do
    commit=$(git -C "$clone" rev-parse --verify --quiet "$release" || git -C "$clone" rev-parse --verify --quiet "origin/$release") || {
        echo "$clone is no git clone with the branch $release. Clone ros-navigation/navigation2 whole." >&2
        exit 2
    }
    prefix=${XDG_CACHE_HOME:-$HOME/.cache}/camplan_ros/nav2-$commit
    if [ ! -e "$prefix/ready" ]; then
        "$python" test/ros/nav2_interfaces.py "$prefix/ours"
        git -C "$clone" archive --prefix=nav2_msgs/ "$commit:nav2_msgs" | tar -x -C "$prefix"
        git -C "$clone" archive --prefix=commander/nav2_simple_commander/ \
            "$commit:nav2_simple_commander/nav2_simple_commander" | tar -x -C "$prefix"
        "$scripts/make_interfaces.sh" "$python" "$prefix" "$prefix/ours/geographic_msgs" "$prefix/nav2_msgs"
        touch "$prefix/ready"
    fi
    echo "Nav2's $release, at $commit:"
    NAV2_RELEASE=$release NAV2_SOURCE=$prefix PYTHONPATH=$prefix/commander \
        "$scripts/offline.sh" "$scripts/with_interfaces.sh" "$prefix" "$python" -m pytest test/ros/nav2/commander.py
done
