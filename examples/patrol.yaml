# For Gazebo's depot: make gazebo VEHICLE=rover MISSION=examples/patrol.yaml
version: 1
repeat: 2
steps:
  - go: {position: [5.5, 0]}
  - go: {position: [0, -3.5], wait: 1}
  - home: {}
