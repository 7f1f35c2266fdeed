# For Gazebo's forest: make gazebo MISSION=examples/inspection.yaml
version: 1
steps:
  - take_off: {}
  - go: {position: [5, -2, 1.5], look_at: [8.3, -1.6, 1.5]}
  - orbit: {center: [8.3, -1.6, 1.5], radius: 2.2, speed: 1.0}  # round a birch
  - go: {position: [9, 1, 2], yaw: 1.57, wait: 2}
  - home: {}
  - land: {}
