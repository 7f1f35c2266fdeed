# A ZED 2i with the 2.1 mm lens under zed-ros2-wrapper. The depth image gives the true view:
#   depth:=/zed/zed_node/depth/depth_registered camera_info:=/zed/zed_node/depth/camera_info
# The angles below serve only for its cloud. They are those of the narrowest resolution, HD1080, where factory
# calibrations have a focal length of about 1065 pixels. Stereolabs gives 0.3 to 12 m as its ideal range.

/**:
  ros__parameters:
    sensor:
      min_range: 0.3
      max_range: 10.0
      horizontal_fov: 1.44      # 83 degrees
      vertical_fov: 0.69        # 40 degrees, at the image's sides
      vertical_fov_center: 0.0
      axes: forward             # as its cloud has; the image's frame is optical by name
      clock: host
