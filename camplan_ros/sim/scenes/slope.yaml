# Up a 15 degree hill, to a goal 1.5 m above it.
version: 1
start: [0, 0, 1.5]
goal: [24, 0, 6.9]

ground: {slope_degrees: 15, slope_from_x: 4}

sensor: {device: vlp16}

obstacles:
  - sphere: {center: [14, 0.4, 3.2], radius: 1.3}
