"""Judges what `camplan doctor` has captured. Knows no ROS, and compiles nothing."""
