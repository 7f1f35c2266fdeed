"""Routers, which find a route through a prior map. They work off the tick."""
