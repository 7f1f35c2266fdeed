# The rover in worlds/vehicles. A params_file is laid over this, so yours needs only its changes.
# sensor.* and mount.* come from the sensor's file in worlds/sensors.

/**:
  ros__parameters:
    vehicle:
      kind: differential
      length: 0.42
      width: 0.416
      height: 0.25
      max_speed: 1.5
      max_reverse_speed: 0.5
      max_acceleration: 2.0
      max_yaw_rate: 1.5
      max_step: 0.03       # the hull is that high above the ground
      response_time: 0.04  # DiffDrive has no lag of its own; this is the way there and back

    safety:
      margin: 0.05
