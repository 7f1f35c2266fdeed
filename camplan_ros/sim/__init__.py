"""A small simulator: a world, a sensor and a multirotor, in closed loop with the planner."""
