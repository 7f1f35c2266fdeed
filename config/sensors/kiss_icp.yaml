# KISS-ICP's odometry, beside the lidar's own preset: odom:=/kiss/odometry
# Launch it with base_frame:=base_link, so that it gives the pose of the vehicle's centre of turning.
# Its frame is level only if its child frame is at the start; else set odometry.roll and odometry.pitch in the
# vehicle's file. If the lidar has a clock of its own, set odometry.clock to own there.

/**:
  ros__parameters:
    odometry:
      twist: none
