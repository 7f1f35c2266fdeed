"""From a path to setpoints."""
