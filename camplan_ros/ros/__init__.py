"""The node and its message conversions: the only part of the package that imports ROS."""
