# KISS-ICP's odometry, beside the lidar's own preset: odom:=/kiss/odometry
# Launch it with base_frame:=base_link. By default it gives the pose of the cloud's frame, which need not face
# forwards: an Ouster's os_lidar faces backwards. Unless base_link has a parent in tf, add invert_odom_tf:=false,
# for by default it hangs its own frame under the vehicle's. Both defaults are in its odometry.launch.py.
# Its frame is level only if its child frame is at the start; else set odometry.roll and odometry.pitch in the
# vehicle's file. If the lidar has a clock of its own, set odometry.clock to own there.

/**:
  ros__parameters:
    odometry:
      twist: none
