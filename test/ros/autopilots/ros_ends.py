"""The stand-in behind MAVROS's topics, and behind PX4's own. Each skips without its real messages."""

import math

import numpy as np
import pytest
from geometry_msgs.msg import Point, Quaternion, Vector3
from nav_msgs.msg import Odometry
from rcl_interfaces.srv import GetParameters
from rclpy.parameter import Parameter
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy, qos_profile_sensor_data
from ros_messages import as_array
from scipy.spatial.transform import Rotation
from stand_in import FRD_FROM_FLU, NED_FROM_ENU

from camplan_ros.ros.clock import header_at

LATCHED = QoSProfile(depth=10, durability=DurabilityPolicy.TRANSIENT_LOCAL)
FROM_PX4 = QoSProfile(
    depth=1, reliability=ReliabilityPolicy.BEST_EFFORT, durability=DurabilityPolicy.TRANSIENT_LOCAL
)
PX4_MODES = {"pilot": "POSCTL", "offboard": "OFFBOARD", "land": "AUTO.LAND", "failsafe": "AUTO.LOITER"}
COPTER_MODES = {"pilot": "LOITER", "offboard": "GUIDED", "land": "LAND"}
NAV_STATES = {"pilot": 2, "offboard": 14, "land": 18, "failsafe": 4}


def filled(kind, values):
    return kind(**dict(zip("xyzw", map(float, values), strict=False)))


def odometry_of(stamp, pose, velocity, rates=(0, 0, 0), frames=("map", "base_link")):
    message = Odometry(header=header_at(stamp, frames[0]), child_frame_id=frames[1])
    message.pose.pose.position = filled(Point, pose[:3, 3])
    message.pose.pose.orientation = filled(Quaternion, Rotation.from_matrix(pose[:3, :3]).as_quat())
    message.twist.twist.linear, message.twist.twist.angular = (
        filled(Vector3, velocity),
        filled(Vector3, rates),
    )
    return message


class RosEnd:
    arguments = ()
    pose_age = 0.001  # seconds

    def restart_clock(self):
        """Its clock is the test's."""

    def listen(self):
        """The node's executor does."""

    def close(self):
        """The node's end does."""


class MavrosEnd(RosEnd):
    """It converts as MAVROS does. Behind ArduPilot it has no position until that is asked for."""

    adapter = "mavros"

    def __init__(self, vehicle, node):
        self.msg = msg = pytest.importorskip("mavros_msgs.msg", reason="needs mavros_msgs: run make test")
        from mavros_msgs import srv

        self.vehicle, self.ticks, self.streams = vehicle, 0, {30, 32, 245} if vehicle.px4 else set()
        self.modes = PX4_MODES if vehicle.px4 else COPTER_MODES
        self.state = node.create_publisher(msg.State, "mavros/state", LATCHED)
        self.extended = node.create_publisher(msg.ExtendedState, "mavros/extended_state", LATCHED)
        self.estimator = node.create_publisher(msg.EstimatorStatus, "mavros/estimator_status", LATCHED)
        self.odom = node.create_publisher(Odometry, "mavros/local_position/odom", qos_profile_sensor_data)
        node.create_subscription(
            msg.PositionTarget, "mavros/setpoint_raw/local", self.take_target, qos_profile_sensor_data
        )
        for kind, name, act in (
            (srv.SetMode, "set_mode", self.set_mode),
            (srv.CommandTOL, "cmd/takeoff", lambda request: {"success": vehicle.take_off(request.altitude)}),
            (
                srv.MessageInterval,
                "set_message_interval",
                lambda request: self.streams.add(request.message_id),
            ),
            (srv.VehicleInfoGet, "vehicle_info_get", self.identify),
            (GetParameters, "param/get_parameters", self.get_parameters),
        ):
            node.create_service(
                kind,
                f"mavros/{name}",
                lambda request, _, kind=kind, act=act: kind.Response(**act(request) or {}),
            )

    def identify(self, _request):
        info = self.msg.VehicleInfo(available_info=3, autopilot=12 if self.vehicle.px4 else 3, type=2)
        info.flight_sw_version = self.vehicle.flight_sw_version
        return {"success": True, "vehicles": [info]}

    def get_parameters(self, request):
        values = (Parameter(name, value=self.vehicle.parameters.get(name)) for name in request.names)
        return {"values": [each.get_parameter_value() for each in values]}

    def report(self):
        vehicle, self.ticks = self.vehicle, self.ticks + 1
        if self.ticks % (5 if 0 in self.streams else 50) == 0:
            mode = {"mode": self.modes[vehicle.mode], "system_status": vehicle.system_status}
            self.state.publish(self.msg.State(connected=True, armed=vehicle.armed, **mode))
        if self.ticks % 10 == 0 and 230 in self.streams:
            self.estimator.publish(self.msg.EstimatorStatus(pos_horiz_rel_status_flag=vehicle.has_estimate))
        if self.ticks % 10 == 0 and 245 in self.streams:
            self.extended.publish(self.msg.ExtendedState(landed_state=1 if vehicle.landed else 2))
        if {30, 32} <= self.streams:
            (position, attitude, velocity, rates), pose = vehicle.estimate(), np.eye(4)
            pose[:3, :3], pose[:3, 3] = NED_FROM_ENU.T @ attitude @ FRD_FROM_FLU, position @ NED_FROM_ENU
            twist = velocity @ attitude @ FRD_FROM_FLU, rates @ FRD_FROM_FLU
            self.odom.publish(odometry_of(vehicle.time, pose, *twist))

    def take_target(self, m):
        assert (m.coordinate_frame, m.type_mask) == (1, 0)
        vectors = [
            NED_FROM_ENU @ as_array(each) for each in (m.position, m.velocity, m.acceleration_or_force)
        ]
        self.vehicle.signal_at = self.vehicle.time
        self.vehicle.take_target(*vectors, math.remainder(math.pi / 2 - m.yaw, math.tau), -m.yaw_rate)

    def set_mode(self, request):
        assert (request.base_mode, request.custom_mode) == (0, self.modes["land"])
        self.vehicle.land()


class Px4End(RosEnd):
    """As with UXRCE_DDS_SYNCT at 0, its clock is the simulator's."""

    adapter = "px4"

    def __init__(self, vehicle, node):
        self.msg = msg = pytest.importorskip("px4_msgs.msg", reason="needs px4_msgs: run make test")
        self.vehicle, self.ticks, self.left_offboard_at = vehicle, 0, -math.inf
        self.status, self.odometry, self.landed, self.local = (
            node.create_publisher(kind, self.topic(kind, f"out/vehicle_{name}"), FROM_PX4)
            for kind, name in (
                (msg.VehicleStatus, "status"),
                (msg.VehicleOdometry, "odometry"),
                (msg.VehicleLandDetected, "land_detected"),
                (msg.VehicleLocalPosition, "local_position"),
            )
        )
        for kind, name, take in (
            (msg.OffboardControlMode, "offboard_control_mode", self.take_heartbeat),
            (msg.TrajectorySetpoint, "trajectory_setpoint", self.take_target),
            (msg.VehicleCommand, "vehicle_command", self.take_command),
        ):
            node.create_subscription(kind, self.topic(kind, f"in/{name}"), take, qos_profile_sensor_data)

    @staticmethod
    def topic(kind, name):
        return f"fmu/{name}_v{getattr(kind, 'MESSAGE_VERSION', 0)}".removesuffix("_v0")

    def report(self):
        vehicle, msg, self.ticks = self.vehicle, self.msg, self.ticks + 1
        if vehicle.mode == "offboard":
            self.left_offboard_at = vehicle.time
        if self.ticks % 10 == 0:
            state = {"nav_state": NAV_STATES[vehicle.mode], "arming_state": 1 + vehicle.armed}
            kind = msg.VehicleStatus.VEHICLE_TYPE_ROTARY_WING
            self.status.publish(
                msg.VehicleStatus(
                    system_id=3, vehicle_type=kind, failsafe=vehicle.mode == "failsafe", **state
                )
            )
            self.landed.publish(msg.VehicleLandDetected(landed=bool(vehicle.landed)))
            validity = dict.fromkeys(("xy_valid", "z_valid", "v_xy_valid"), vehicle.has_estimate)
            self.local.publish(msg.VehicleLocalPosition(**validity))
        position, attitude, velocity, rates = vehicle.estimate()
        message = msg.VehicleOdometry(pose_frame=1, velocity_frame=1, reset_counter=vehicle.resets)
        message.timestamp = message.timestamp_sample = round(vehicle.time * 1e6)
        message.position, message.velocity, message.angular_velocity = np.float32([position, velocity, rates])
        message.q = np.float32(np.roll(Rotation.from_matrix(attitude).as_quat(), 1))
        self.odometry.publish(message)

    def take_heartbeat(self, message):
        assert message.position
        assert message.timestamp == 0
        self.vehicle.signal_at = self.vehicle.time

    def take_target(self, m):
        assert self.vehicle.time - self.left_offboard_at < 0.5, "a setpoint came outside Offboard"
        self.vehicle.take_target(m.position, m.velocity, m.acceleration, m.yaw, m.yawspeed)

    def take_command(self, m):
        assert (m.target_system, m.command, m.param1, m.param2, m.param3) == (3, 176, 1, 4, 6)
        self.vehicle.land()
