# A multirotor about half a metre across, with a spinning lidar. Copy this file, and fill it in from
# your data sheets. docs/parameters.md lists every parameter; units are SI, and angles are radians.

/**:  # Any node name and namespace: a block whose name does not match is skipped without a word.
  ros__parameters:
    vehicle:
      kind: multirotor
      radius: 0.3            # a ball about the odometry's position that holds it all, propellers too
      max_speed: 2.0
      max_acceleration: 3.0  # well below what it can do, so that it keeps up with the setpoint
      max_yaw_rate: 1.5

    sensor:
      min_range: 0.2
      max_range: 20.0           # as far as it reliably sees a dark, thin thing
      horizontal_fov: 6.2832    # all round; a depth camera has about 1.5
      vertical_fov: 1.0472      # 60 degrees. Never more than is true: all inside it counts as seen
      vertical_fov_center: 0.0  # a Livox Mid-360 has 0.39, with a vertical_fov of 1.03
      timeout: 0.5              # it brakes when the newest scan is older than this
      required: true            # false flies with no cloud at all, say on your own detector's spheres

    # Where the sensor sits on the odometry's child frame, for a robot with no tf.
    # mount:
    #   frame: lidar_link  # the frame_id of its clouds
    #   x: 0.1
    #   z: 0.05
    #   pitch: 0.0         # positive looks down

    safety:
      margin: 0.1  # the least gap between the ball and anything else

    # The box that the setpoint stays in, and upright cylinders that the vehicle stays out of.
    # fence:
    #   min_x: -50.0
    #   max_x: 50.0
    #   min_y: -50.0
    #   max_y: 50.0
    #   min_z: 0.5
    #   max_z: 10.0
    #   keep_out: [4.0, 0.0, 1.5]  # x, y and radius of each; ROS refuses a mix such as [4, 0, 1.5]
    #   frame: map                 # leave it out for the odometry's frame

    # Vehicles that name the same frame share their trajectories on /fleet, and keep apart.
    # fleet:
    #   frame: map

    target:
      tolerance: 0.25     # at rest this near, it has arrived
      use_heading: false  # true ends a goal or route facing the way that its orientation gives

    takeoff:
      height: 1.5
      speed: 0.5  # of the landing too

    control:
      rate: 50.0
      stamped_cmd_vel: true  # false makes cmd_vel a plain Twist
