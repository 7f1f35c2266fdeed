"""Balls, rays, curves and frames."""
