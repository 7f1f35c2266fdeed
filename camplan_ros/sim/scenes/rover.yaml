# A differential base with a planar laser crosses a workshop: between drums, through a doorway 0.8 m wide,
# under a table, and past three walkers who do not give way.
version: 1
start: [0, 0, 0]
goal: [15, 0, 0]

parameters:
  vehicle: {kind: differential, length: 0.6, width: 0.45, height: 0.3, max_speed: 1.2, max_acceleration: 2.0}

sensor: {device: rplidar}

obstacles:
  - box: {center: [7.5, 4, 1], size: [18, 0.2, 2]}  # the walls
  - box: {center: [7.5, -4, 1], size: [18, 0.2, 2]}
  - box: {center: [-1.5, 0, 1], size: [0.2, 8.2, 2]}
  - box: {center: [16.5, 0, 1], size: [0.2, 8.2, 2]}
  - cylinder: {base: [2, 0.1, 0], radius: 0.3, height: 0.9}
  - cylinder: {base: [3.2, 1.6, 0], radius: 0.3, height: 0.9}
  - cylinder: {base: [3.6, -0.6, 0], radius: 0.3, height: 0.9}
  - box: {center: [2.2, -2.4, 0.4], size: [1.2, 0.8, 0.8], yaw_degrees: 20}
  - box: {center: [1.2, 2.8, 0.4], size: [1.2, 0.8, 0.8], yaw_degrees: -10}
  - box: {center: [5.5, 2.7, 1], size: [0.15, 2.6, 2]}  # the doorway is between these two
  - box: {center: [5.5, -1.7, 1], size: [0.15, 4.6, 2]}
  - box: {center: [7.6, 0.8, 0.73], size: [1, 1.8, 0.04]}  # the table, and its legs
  - cylinder: {base: [7.15, 1.65, 0], radius: 0.04, height: 0.71}
  - cylinder: {base: [8.05, 1.65, 0], radius: 0.04, height: 0.71}
  - cylinder: {base: [7.15, -0.05, 0], radius: 0.04, height: 0.71}
  - cylinder: {base: [8.05, -0.05, 0], radius: 0.04, height: 0.71}
  - box: {center: [8, -2.5, 0.5], size: [2, 1, 1]}
  - crowd: {x: [9.5, 13], y: [-3.4, 3.4], people: 3, speed: [0.6, 1.0]}
