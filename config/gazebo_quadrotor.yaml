# The quadrotor in worlds/vehicles. A params_file is laid over this, so yours needs only its changes.
# sensor.* and mount.* come from the sensor's file in worlds/sensors.

/**:
  ros__parameters:
    vehicle:
      kind: multirotor
      radius: 0.3
      max_speed: 2.0
      max_acceleration: 3.0
      max_yaw_rate: 1.5
      response_time: 0.25

    safety:
      margin: 0.1

    takeoff:
      height: 1.5
      speed: 0.5
