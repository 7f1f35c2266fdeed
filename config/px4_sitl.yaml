# PX4's x500_depth in Gazebo. The figures are from the models x500_depth, x500_base and OakD-Lite
# in PX4-gazebo-models.

/**:
  ros__parameters:
    gps:
      aligned: true
    vehicle:
      kind: multirotor
      radius: 0.4  # a rotor's tip is 0.39 m from the middle
      max_speed: 1.5
      max_acceleration: 2.0
      max_yaw_rate: 1.0

    sensor:  # Its view comes from camera_info.
      min_range: 0.25  # the image is clipped at a depth of 0.2 m and of 19.1 m
      max_range: 19.0

    # The model's origin is 0.24 m below base_link, so its camera at z = 0.242 is all but level with that.
    mount:
      frame: camera_link  # older models name it otherwise: ros2 topic echo --once /camera_info
      x: 0.132
      z: 0.021

    safety:
      margin: 0.25
