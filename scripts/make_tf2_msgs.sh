#!/bin/sh
# Generates tf2_msgs, which the ROS wheels lack, into their environment. Usage: make_tf2_msgs.sh PYTHON
set -eu
python=$1

is_there() {
    "$python" -c 'from tf2_msgs.msg import TFMessage; TFMessage.__import_type_support__()'
}
! is_there 2>/dev/null || exit 0

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "$work/tf2_msgs/msg"
echo 'geometry_msgs/TransformStamped[] transforms' >"$work/tf2_msgs/msg/TFMessage.msg"
"$(dirname "$0")/make_interfaces.sh" "$python" "$("$python" -c 'import sys; print(sys.prefix)')" "$work/tf2_msgs"
is_there
