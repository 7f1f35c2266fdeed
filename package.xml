<?xml version="1.0"?>
<package format="3">
  <name>camplan_ros</name>
  <version>0.1.0</version>
  <description>Point clouds and a target in; smooth, collision-checked setpoints out.</description>
  <maintainer email="maintainers@users.noreply.camplanros.example">Camplanros maintainers</maintainer>
  <license>Apache-2.0</license>

  <exec_depend>builtin_interfaces</exec_depend>
  <exec_depend>diagnostic_msgs</exec_depend>
  <exec_depend>geometry_msgs</exec_depend>
  <exec_depend>launch</exec_depend>
  <exec_depend>launch_ros</exec_depend>
  <exec_depend>lifecycle_msgs</exec_depend>
  <exec_depend>nav_msgs</exec_depend>
  <exec_depend>rcl_interfaces</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>ros2launch</exec_depend>
  <exec_depend>rosgraph_msgs</exec_depend>
  <exec_depend>sensor_msgs</exec_depend>
  <exec_depend>std_msgs</exec_depend>
  <exec_depend>std_srvs</exec_depend>
  <exec_depend>tf2_msgs</exec_depend>
  <exec_depend>trajectory_msgs</exec_depend>
  <exec_depend>vision_msgs</exec_depend>
  <exec_depend>visualization_msgs</exec_depend>

  <!-- For gazebo.launch.py. ros_gz_sim brings Gazebo itself. -->
  <exec_depend>ament_index_python</exec_depend>
  <exec_depend>ros_gz_bridge</exec_depend>
  <exec_depend>ros_gz_sim</exec_depend>
  <exec_depend>rviz2</exec_depend>

  <exec_depend>python3-click</exec_depend>
  <exec_depend>python3-geographiclib</exec_depend>
  <exec_depend>python3-matplotlib</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-pil</exec_depend>
  <exec_depend>python3-scipy</exec_depend>
  <exec_depend>python3-tqdm</exec_depend>
  <exec_depend>python3-yaml</exec_depend>

  <!-- rosdep lacks Open3D, mcap and a recent numba on some releases, so pip supplies those:
       see docs/install.md. These keys give pip its environment, and Open3D its system libraries. -->
  <exec_depend>python3-venv</exec_depend>
  <exec_depend>libgomp1</exec_depend>
  <exec_depend>libusb-1.0</exec_depend>
  <exec_depend>libx11</exec_depend>
  <exec_depend>opengl</exec_depend>

  <!-- camplan walk needs shapely 2.1, and python3-shapely is older on Ubuntu 22.04 and 24.04.
       It comes from pip too, with the extra `walkers`. -->

  <test_depend>python3-hypothesis</test_depend>
  <test_depend>python3-pytest</test_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
