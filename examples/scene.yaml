# Every key of a scene file: camplan demo examples/scene.yaml
# Metres and seconds, with z up. Only `start`, and a `goal` or a `subject`, are required. Down to
# `ground`, the values shown are the defaults. A line that begins with "#|" is a key to uncomment.
version: 1
start: [0, 0, 1.5]       # on wheels, the z of both ends is ignored
goal: [16, 0, 1.5]
start_yaw_degrees: 0
time_limit: 60
seed: 0
parameters: {}           # the planner's, as in {vehicle: {kind: differential}, sensor: {vertical_fov: 0}}

sensor:                  # its view and range are the parameters sensor.*
  kind: lidar            # or livox, which never repeats; or depth, with a horizontal_fov of at most 2.8
  columns: 360           # 128 for depth
  rows: 32               # 80 for depth; a livox has `beams: 20000` in place of both
  position: [0, 0, 0]    # on the vehicle, x forward; on wheels the default is its top
  pitch_degrees: 0       # positive looks down
  roll_degrees: 0
  yaw_degrees: 0
  rate: 10
  sweep: 0               # seconds that a scan takes; each beam then has the direction of its own moment
  stamp: first           # or last: the beam whose time the scan has
  latency: 0.05          # from the last beam
  noise: 0.01            # a standard deviation; for depth, at 3 m and growing with the square of range
  dropout: 0.01          # the share of beams that give NaN
  speckle: 0.0002        # and of those that return from empty air
#|  true_view: {min_range: 1.0}  # what it really sees, by any of the view's parameters
#|  mount_error: {position: [0.01, 0, 0], roll_degrees: 0, pitch_degrees: 0.5, yaw_degrees: 0}
  # `rings_degrees: [-15, -7, -3, 0, 3, 13]` gives a lidar's elevations, in place of `rows`.
  # `device` names a real one in place of `kind` and `stamp`. It gives the defaults of the other keys and of
  # sensor.*, and over DDS its driver's fields. Those parameters then change only what the planner is told.
  #   vlp16    16 x 1,800   360 by +-15 degrees      0.9 to 100 m, told 15   10 Hz   noise 1.5 cm
  #   os1      32 x 1,024   360 by +-21.2            0.5 to 90 m, told 30    10 Hz   1.5 cm
  #   mid360   20,000       360 by -7 to 52          0.1 to 40 m, told 20    10 Hz   2 cm
  #   rplidar  720          planar                   0.15 to 12 m, told 6    7 Hz    1.5 cm at 3 m
  #   d435     141 x 80     87 by 58, with no holes  0.3 to 10 m, told 5     15 Hz   3.2 cm at 3 m

vehicle:
  lag: 0.1               # of the thrust and the yaw rate; on wheels the default is vehicle.response_time
  odometry_latency: 0
  # Its errors for each metre, and the seconds between jumps back to the truth. Arrival is judged in odometry.
#|  odometry_drift: {scale: 0.01, yaw_degrees: 0.1, height: 0.005, corrected_every: 9}
  # These return beams and cast shadows, but do not count in the clearance. There may be 50 masts.
#|  props: {count: 4, arm: 0.16, radius: 0.09, height: -0.02}
#|  masts: [{start: [-0.15, 0, 0], end: [-0.15, 0, 0.2], radius: 0.006}]

ground:                  # or `ground: false`
  height: 0
  slope_degrees: 0       # rising towards +x
  slope_from_x: 0        # level before this; add `slope_to_x` for a ramp that ends

obstacles:
  - box: {center: [4, 0, 1], size: [1, 2, 2], yaw_degrees: 30}
  - cylinder: {base: [7, 1, 0], radius: 0.3, height: 4}
  - capsule: {start: [9, -3, 2.5], end: [9, 3, 2.5], radius: 0.05}
  # Trunks stand `gap` apart, 1.5 m from both ends, and 0.5 m from a subject's way.
  - forest: {x: [11, 14], y: [-5, 5], trees: 4, radius: [0.15, 0.35], height: [5, 7], gap: 1.5}
  # A shape's place gains velocity * t + amplitude * sin(2 pi t / period + phase); the last two may be per axis.
  # With `path: out/walk.tum` it gains that TUM file's positions, from time 0. The name is relative to this
  # file, and the size at most 30 MB. Shapes never turn, and pass through each other.
  - sphere: {center: [8, 6, 2], radius: 0.4, velocity: [0, 0.2, 0], sway: {amplitude: [1, 0, 0], period: 5, phase_degrees: 0}}
  # People walk to and fro on seeded lines. After `people`, these are the defaults.
#|  - crowd: {x: [3, 13], y: [-5, 5], people: 5, speed: [0.8, 1.6], height: [1.6, 1.9], radius: 0.25}

#|weather:               # `rain: {}` takes the values shown; so do dust and puddles
#|  rain: {share: 0.003, range: 2.5}   # that share of the beams returns from the air, at that mean range
#|  dust: {share: 0.005, range: 1.5}
#|  puddles: {cover: 0.3, size: 2.0, mirrored: 0.7}  # shares of the level ground, and of the beams on one
#|  wind:                # it drags on a drone, whose controller takes 4.5 s to learn a change
#|    velocity: [6, 0, 0]
#|    turbulence: 1.2    # a standard deviation, and half that upward; by default a fifth of the speed
#|    gusts: [{time: 5, duration: 2, velocity: [0, 12, 0]}]

# In place of `goal`, with the parameter target.distance: an upright cylinder whose middle is reported, even
# while it is hidden. It takes 1.5 s to start, stop or turn, and the flight ends 3 s after it stops. It takes up
# to 1,000 waypoints, or a `path` in place of those and the speed. The other values are the defaults.
# subject: {waypoints: [[4, 0], [16, 0]], speed: 1.4, height: 1.8, radius: 0.25, rate: 10, latency: 0.05, noise: 0.05}
