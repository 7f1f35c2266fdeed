# A Livox Mid-360 under livox_ros_driver2: points:=/livox/lidar
# Set the driver's xfer_format to 0, or it sends no PointCloud2. Beside fast_lio leave it at 1, which FAST-LIO
# reads, and take points:=/cloud_registered_body.
# Leave the translation of its extrinsics at 0: it would move the zeros that stand for no return.
# The view is from Livox's specification, which gives 40 m for a target of 10% reflectivity.

/**:
  ros__parameters:
    sensor:
      min_range: 0.5               # `blind` in FAST-LIO's mid360.yaml; /livox/lidar itself begins at 0.1
      max_range: 20.0
      horizontal_fov: 6.2832
      vertical_fov: 1.0297         # from -7 to 52 degrees
      vertical_fov_center: 0.3927
      axes: forward
      clock: host
