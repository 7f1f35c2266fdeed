"""The colours that all pictures share."""

BACKGROUND, TEXT, SOLID, FAINT = "#0d1117", "#9aa5b1", "#c9d1d9", "#353f4d"
SPHERE, RAY, PATH, TRACK, VEHICLE = "#3fa7ff", "#e3b341", "#4ade80", "#ff6b81", "#ffffff"
MOVER, MOVING_SPHERE, OBSTRUCTION = "#e8500c", "#d2a8ff", "#ff8a00"
