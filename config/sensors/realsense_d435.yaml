# A RealSense D435 under realsense-ros. The depth image gives the whole view:
#   depth:=/camera/camera/depth/image_rect_raw camera_info:=/camera/camera/depth/camera_info
# The angles below serve only for its cloud, which the driver crops to the colour image. They are those
# of the narrowest, 640 x 480, to which `rs-enumerate-devices -c` gives a focal length of about 610 pixels.

/**:
  ros__parameters:
    sensor:
      min_range: 0.4            # in the corners at 1280 x 720, scaled from Intel's 0.17 m ahead at 848 x 480
      max_range: 5.0            # its error grows with the square of the range
      horizontal_fov: 0.93      # 53 degrees; with a 16:9 colour image, the data sheet has 69
      vertical_fov: 0.61        # 35 degrees, at the image's sides
      vertical_fov_center: 0.0
      axes: optical
      clock: host
