"""Whether the right topics are there, with types and QoS that connect."""

from __future__ import annotations

from camplan_ros.config import Config
from camplan_ros.messages.queues import IMAGE, ODOMETRY
from camplan_ros.tools.doctor.capture import Capture, Fault, Findings, Stream

LARGE_CLOUDS = (
    "export FASTRTPS_DEFAULT_PROFILES_FILE="
    "$(ros2 pkg prefix --share camplan_ros)/config/fastdds_large_clouds.xml"
)
_POSE, _TWIST = "geometry_msgs/msg/PoseStamped", "geometry_msgs/msg/Twist"
_COMMANDS = {"target": _POSE, "goal_pose": _POSE, "route": "nav_msgs/msg/Path"}
_OUTPUTS = {"setpoint": "trajectory_msgs/msg/MultiDOFJointTrajectory", "setpoint_pose": _POSE}


def check_wiring(capture: Capture, config: Config) -> Findings:
    if capture.is_recorded:
        if capture.streams["odom"].is_invented:
            text = "The bag has no odometry, so the rest is checked as if the vehicle stood still."
            yield Fault("topic", text, f"The node needs {ODOMETRY}: publish it, and record it too.")
        return
    for stream in capture.streams.values():
        if capture.is_missed(stream):
            yield from _explain_silence(stream, capture)
    yield from _check_one_odometry(capture)
    yield from _check_tf(capture)
    yield from _check_commands(capture)
    yield from _check_outputs(capture, config)
    yield from _check_base(capture, config)


def _explain_silence(stream: Stream, capture: Capture) -> Findings:
    offers = capture.publishers.get(stream.topic, [])
    fitting = stream.fitting(offers)
    silence = f"{stream.topic} has a publisher, but nothing arrives."
    if not offers:
        yield _look_elsewhere(f"Nothing publishes {stream.topic}.", stream, capture)
    elif not fitting:
        text = f"{stream.topic} carries {offers[0].type_name}, but must carry {_either(stream)}."
        yield _look_elsewhere(text, stream, capture)
    elif stream.may_be_large and not all(offer.reliable for offer in fitting):
        yield dropped_by_dds(silence)
    else:
        cure = f"Check that {fitting[0].node} is sending, and that no simulation or bag is paused."
        yield Fault("topic", silence, cure)


def _look_elsewhere(text: str, stream: Stream, capture: Capture) -> Fault:
    taken = {each.topic for each in capture.streams.values() if each.types == stream.types or each.arrivals}
    taken.add(capture.topics["obstacles"])
    others = [
        topic
        for topic, offers in sorted(capture.publishers.items())
        if topic not in taken and stream.fitting(offers)
    ]
    namespace = f"{stream.topic.rpartition('/')[0]}/"
    others.sort(key=lambda topic: not topic.startswith(namespace))  # Another robot's come last.
    if others:
        if stream.group.startswith("sensors."):
            cure = f"It could read {', '.join(others)}. Name one, as in"
            return Fault("topic", text, cure, {f"{stream.group}.topic": others[0]})
        cure = f"It could read {', '.join(others)}. Remap it, as in"
        return Fault("topic", text, cure, line=f"{stream.name}:={others[0]}")
    types = {offer.type_name for offers in capture.publishers.values() for offer in offers}
    if stream.name == "points" and IMAGE in types:
        return Fault("topic", text, "Start the driver's cloud, or remap depth to a camera's depth image.")
    if stream.may_be_large and any(name.startswith("livox") for name in types):
        return Fault("topic", text, "Set the Livox driver's xfer_format to 0, for a PointCloud2.")
    if not types:
        cure = "No publisher at all is in sight. Start the robot, and use its ROS_DOMAIN_ID."
        return Fault("topic", text, cure)
    return Fault("topic", text, f"No other topic carries {_either(stream)}. Start its driver.")


def _either(stream: Stream) -> str:
    return " or ".join(stream.types)


def _check_one_odometry(capture: Capture) -> Findings:
    odom = capture.streams["odom"]
    nodes = [each.node for each in odom.fitting(capture.publishers.get(odom.topic, []))]
    if len(nodes) > 1:
        text = f"{odom.topic} has {len(nodes)} publishers, whose poses get mixed: {', '.join(sorted(nodes))}."
        yield Fault("topic", text, "Keep one, and remap the others.")


def _check_tf(capture: Capture) -> Findings:
    for name in ("/tf", "/tf_static"):
        topic = capture.topics[name]
        for offer in capture.publishers.get(topic, []):
            lacks = [] if offer.reliable else ["reliable"]
            lacks += ["transient_local"] if name == "/tf_static" and not offer.latched else []
            if lacks:
                text = f"{offer.node} publishes {topic} with a QoS that no tf listener connects to."
                yield Fault("qos", text, f"Make that publisher {' and '.join(lacks)}.")


def _check_commands(capture: Capture) -> Findings:
    for name, type_name in _COMMANDS.items():
        topic = capture.topics[name]
        types = sorted({offer.type_name for offer in capture.publishers.get(topic, [])})
        if types and type_name not in types:
            text = f"{topic} carries {types[0]}, but must carry {type_name}."
            cure = "Send that type, or if the topic is not meant for the node, remap it, as in"
            yield Fault("topic", text, cure, line=f"{name}:=camplan/{name}")


def _check_outputs(capture: Capture, config: Config) -> Findings:
    stamped = config.control.stamped_cmd_vel
    twist, other_twist = (f"{_TWIST}Stamped", _TWIST) if stamped else (_TWIST, f"{_TWIST}Stamped")
    for name, type_name in (_OUTPUTS | {"cmd_vel": twist}).items():
        topic = capture.topics[name]
        takers = capture.subscribers.get(topic, [])
        if takers and all(taker.type_name != type_name for taker in takers):
            text = f"The node sends {type_name} on {topic}, but {takers[0].node} takes {takers[0].type_name}."
            if name == "cmd_vel" and takers[0].type_name == other_twist:
                yield Fault("topic", text, "Set", {"control.stamped_cmd_vel": not stamped})
            else:
                yield Fault("topic", text, "Subscribe with the node's type, or remap the topic.")
        for taker in (taker for taker in takers if taker.latched):
            text = f"{taker.node} asks for transient_local on {topic}, and so gets nothing from the node."
            yield Fault("qos", text, "Make that subscription volatile.")


def _check_base(capture: Capture, config: Config) -> Findings:
    """With nothing that takes a twist, the base may just be off, as it should be for a first look."""
    topic = capture.topics["cmd_vel"]
    others = [
        name
        for name, takers in sorted(capture.subscribers.items())
        if name != capture.topics["cmd_vel_teleop"]
        and any(each.type_name.startswith(_TWIST) for each in takers)
    ]
    if config.vehicle.wheeled and others and not capture.subscribers.get(topic):
        cure = f"A twist is taken on {', '.join(others)}. Remap it, as in"
        yield Fault("topic", f"Nothing subscribes to {topic}.", cure, line=f"cmd_vel:={others[0]}")


def dropped_by_dds(symptom: str) -> Fault:
    text = f"{symptom} It is best effort, and Fast DDS drops most such messages above 512 KB."
    return Fault("qos", text, "Make it reliable, or start it and the node after", line=LARGE_CLOUDS)
