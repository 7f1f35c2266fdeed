# A door 1 m wide between two 10 m walls, off to one side of the straight line.
version: 1
start: [0, -2, 1.2]
goal: [12, -2, 1.2]

parameters:
  vehicle: {radius: 0.3}
  fence: {max_z: 2.5}

sensor: {device: mid360, position: [0.03, 0, 0.05], pitch_degrees: 20}

obstacles:
  - box: {center: [6, 5.5, 2], size: [0.2, 10, 4]}
  - box: {center: [6, -5.5, 2], size: [0.2, 10, 4]}
