# A lidar drone crosses 30 m of trunks. The fence keeps it under the treetops.
version: 1
start: [0, 0, 1.5]
goal: [30, 0, 1.5]
seed: 1

parameters:
  vehicle: {radius: 0.3, max_speed: 3.0}
  sensor: {max_range: 12.0}
  fence: {max_z: 3.0}

sensor: {device: os1}

obstacles:
  - forest: {x: [2, 28], y: [-7, 7], trees: 48, radius: [0.15, 0.4], gap: 1.5}
