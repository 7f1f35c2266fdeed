# A drone that must stay below head height crosses a square. Its 15 walkers do not give way.
version: 1
start: [0, 0, 1.2]
goal: [26, 0, 1.2]
seed: 1

parameters:
  vehicle: {radius: 0.3, max_speed: 2.0}
  sensor: {max_range: 12.0}
  fence: {min_z: 0.8, max_z: 1.5}

sensor: {device: os1}

obstacles:
  - box: {center: [13, 5.8, 1.5], size: [24, 0.4, 3]}  # walls, so that there is no way round the crowd
  - box: {center: [13, -5.8, 1.5], size: [24, 0.4, 3]}
  - cylinder: {base: [13, 2.8, 0], radius: 1.0, height: 2.2}  # a fountain
  - box: {center: [20, -3, 1.25], size: [2, 1.5, 2.5], yaw_degrees: 15}  # a kiosk
  - cylinder: {base: [6, -2, 0], radius: 0.1, height: 4}  # two lamp posts
  - cylinder: {base: [19, 2, 0], radius: 0.1, height: 4}
  - crowd: {x: [3, 23], y: [-5, 5], people: 15}
