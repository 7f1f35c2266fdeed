"""Judges what `camplan doctor` has heard. Knows no ROS, and compiles nothing."""
