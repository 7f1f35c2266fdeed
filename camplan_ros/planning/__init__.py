"""From a goal to a path."""
