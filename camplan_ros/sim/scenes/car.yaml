# A small car with a 3D lidar faces the end of a lane that is too narrow for a U-turn. It turns in three
# points, and drives out between bollards and crates.
version: 1
start: [0, 0, 0]
start_yaw_degrees: 180
goal: [15, 0, 0]

parameters:
  vehicle:
    kind: ackermann
    length: 1.0
    width: 0.6
    height: 0.5
    offset: 0.3  # the position is the middle of the rear axle
    min_turning_radius: 1.5
    max_speed: 1.5
    max_reverse_speed: 0.7
    max_acceleration: 1.5
  sensor: {max_range: 12.0}

sensor: {device: vlp16, position: [0.3, 0, 0.55]}

obstacles:
  - box: {center: [-3, 0, 0.75], size: [0.2, 4.2, 1.5]}  # the lane
  - box: {center: [0.5, 2, 0.75], size: [7, 0.2, 1.5]}
  - box: {center: [0.5, -2, 0.75], size: [7, 0.2, 1.5]}
  - cylinder: {base: [6.5, 0.2, 0], radius: 0.15, height: 0.9}
  - cylinder: {base: [6.5, 2.2, 0], radius: 0.15, height: 0.9}
  - cylinder: {base: [6.5, -1.8, 0], radius: 0.15, height: 0.9}
  - box: {center: [10.5, -0.8, 0.6], size: [1.2, 2, 1.2], yaw_degrees: 15}
  - box: {center: [10, 3, 0.6], size: [2, 1.2, 1.2]}
