"""Animates a timed path from motion capture. `clip_set.py` is the way in."""
