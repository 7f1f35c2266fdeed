# A Velodyne VLP-16 under velodyne_pointcloud: points:=/velodyne_points
# The view and the least range are from that package's VLP16db.yaml and its parameters for the VLP-16.
# Do not use this preset for a Puck Hi-Res, whose vertical_fov is only 0.349.

/**:
  ros__parameters:
    sensor:
      min_range: 0.9            # the driver drops what is nearer, which then looks like open space
      max_range: 15.0           # its 16 rows are half a metre apart there
      horizontal_fov: 6.2832
      vertical_fov: 0.5236      # 30 degrees
      vertical_fov_center: 0.0
      axes: forward
      clock: host
