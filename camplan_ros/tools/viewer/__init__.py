"""Shows what the planner held, in 3D and over time, in a browser."""
