"""Recorded clouds and bags, put through the planner with no ROS."""
