# FAST-LIO's odometry, beside the lidar's own preset: odom:=/Odometry points:=/cloud_registered_body
# Its frame keeps the tilt that the lidar had at the start. If that is not level, set odometry.roll and
# odometry.pitch in the vehicle's file. If the lidar has a clock of its own, set odometry.clock to own there.
# That cloud lacks all returns nearer than its preprocess.blind. Keep this at or below sensor.min_range: its own
# files have 0.5 m for a Mid-360, but 2 m for a Velodyne, and 4 m for an Ouster, an Avia or a Horizon.

/**:
  ros__parameters:
    odometry:
      twist: none
