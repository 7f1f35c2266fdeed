# The adapter for PX4 over uXRCE-DDS. docs/hardware.md explains it.
# The vehicle and its sensors are described in the node's own file, such as multirotor.yaml.

/**:
  ros__parameters:
    world_frame: odom       # of autopilot/odom and its tf; beside your own odometry,
    body_frame: base_link   # both names get autopilot_ before them
    # PX4 does not tell its parameters over DDS. These are its defaults: copy any that you have changed.
    MPC_XY_VEL_MAX: 12.0
    MPC_Z_VEL_MAX_UP: 3.0
    MPC_Z_VEL_MAX_DN: 1.5
    MPC_ACC_HOR: 3.0
    MPC_ACC_UP_MAX: 4.0
    MPC_ACC_DOWN_MAX: 3.0
    MPC_JERK_AUTO: 4.0
    MPC_TILTMAX_AIR: 45.0
