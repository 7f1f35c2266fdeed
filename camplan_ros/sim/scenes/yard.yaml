# A drone with one forward depth camera, among crates, a tank and a pipe.
version: 1
start: [0, 0, 1.2]
goal: [20, 0, 1.2]

parameters:
  fence: {max_z: 2.5}

sensor: {device: d435, position: [0.12, 0, 0]}

obstacles:
  - box: {center: [5, 0.3, 1.5], size: [1.5, 2.5, 3], yaw_degrees: 20}
  - box: {center: [9, -3, 1.5], size: [3, 1.5, 3]}
  - cylinder: {base: [11, 0.5, 0], radius: 1.0, height: 4}
  - capsule: {start: [15, -4, 0], end: [15, 3, 2.5], radius: 0.15}
