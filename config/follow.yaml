# Following a person. Copy these groups into your own file, beside the vehicle and the sensor of
# multirotor.yaml. Publish the subject on `target`, or several on `subjects`: see docs/following.md.

/**:
  ros__parameters:
    target:
      distance: 4.0  # in a straight line. Above 0, `target` carries a subject's updates, not goals
      radius: 0.4    # an upright column that holds the subject, with room for the tracker's error
      timeout: 1.5   # with no update for this long, the subject is lost and the vehicle holds

    shot:
      kind: free       # any side with a clear view; or world, travel or orbit
      height: 1.0      # above the point that you publish; less than the distance
      bearing: 3.1416  # for world and travel; for travel, this is from behind and 1.5708 from the left
      orbit_rate: 0.3  # for orbit

    # What your gimbal can do. camera_pose turns no faster.
    gaze:
      max_rate: 2.0
      max_acceleration: 5.0
