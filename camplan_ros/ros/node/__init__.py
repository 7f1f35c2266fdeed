"""The node: its life, its processes and its control loop."""
