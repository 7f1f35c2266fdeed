# A lidar drone follows a walker through trees, round the ends of two walls that would hide the walker.
version: 1
start: [0, 0, 1.9]
seed: 1

subject:
  waypoints: [[4, 0], [13, 0], [16, 0], [16.5, 4], [22.5, 4], [23, -1], [32, 0]]
  speed: 1.5

parameters:
  vehicle: {radius: 0.3, max_speed: 3.0}
  sensor: {max_range: 12.0}
  fence: {max_z: 3.0}
  target: {distance: 4.0, radius: 0.4}
  shot: {height: 1.0}

sensor: {device: mid360, position: [0.03, 0, 0.05], pitch_degrees: 20}

obstacles:
  - box: {center: [14.5, 4, 2], size: [0.3, 5, 4]}
  - box: {center: [21, -0.5, 2], size: [0.3, 6, 4]}
  - forest: {x: [3, 12], y: [-6, 6], trees: 10, gap: 2.0}
  - forest: {x: [25, 33], y: [-6, 6], trees: 9, gap: 2.0}
