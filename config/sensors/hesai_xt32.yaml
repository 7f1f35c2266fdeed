# A Hesai XT32 under HesaiLidar_ROS_2.0: points:=/lidar_points
# Its azimuth 0 is along y. Leave the driver's transform at 0: it would move the zeros that stand for no return.
# The view is from the PandarXT's angle correction file in HesaiLidar_SDK_2.0. An XT32M2X sees more.

/**:
  ros__parameters:
    sensor:
      min_range: 0.1
      max_range: 25.0
      horizontal_fov: 6.2832
      vertical_fov: 0.541           # from -16 to 15 degrees
      vertical_fov_center: -0.0087
      axes: forward
      clock: own                    # host is better, with the driver's use_timestamp_type at 1
