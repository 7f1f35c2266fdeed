# An Ouster OS1 under ouster-ros: points:=/ouster/points
# Its clouds are best effort and large: see "Clouds" in docs/sensors.md.
# The view is the OS1-32-G's, the narrowest about the horizon in ouster-sdk's sensor metadata. A first-generation
# OS1-64 sees 16.6 degrees up and down, and an OS1-128 over 20: see beam_altitude_angles in your own metadata.
# Do not use this preset for a layout that lies above or below the horizon only, such as the OS1-64-AH.

/**:
  ros__parameters:
    sensor:
      min_range: 0.8                # the first generation's data sheet
      max_range: 30.0
      horizontal_fov: 6.2832
      vertical_fov: 0.488           # from -15.3 to 12.7 degrees
      vertical_fov_center: -0.0227
      axes: forward
      clock: own                    # host is better, with the driver's timestamp_mode at TIME_FROM_ROS_TIME
