"""Messages as rosbags gives them."""

from dataclasses import fields

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from camplan_ros.messages.transforms import TransformTree

typesys = pytest.importorskip("rosbags.typesys")

STORE = typesys.get_typestore(typesys.Stores.ROS2_JAZZY)
_VISION = {
    "ObjectHypothesis": "string class_id\nfloat64 score",
    "ObjectHypothesisWithPose": "ObjectHypothesis hypothesis\ngeometry_msgs/PoseWithCovariance pose",
    "BoundingBox3D": "geometry_msgs/Pose center\ngeometry_msgs/Vector3 size",
    "Detection3D": "std_msgs/Header header\nObjectHypothesisWithPose[] results\n"
    "BoundingBox3D bbox\nstring id",
    "Detection3DArray": "std_msgs/Header header\nDetection3D[] detections",
}
for _name, _text in _VISION.items():
    STORE.register(typesys.get_types_from_msg(_text, f"vision_msgs/msg/{_name}"))


def message(type_name, store=STORE, **values):
    """Fields that are not given are None, so that reading one fails."""
    kind = store.types[type_name.replace("/", "/msg/")]
    return kind(**{field.name: None for field in fields(kind) if field.name[0] != "_"} | values)


def header(stamp, frame):
    time = message("builtin_interfaces/Time", sec=int(stamp), nanosec=round(stamp % 1 * 1e9))
    return message("std_msgs/Header", stamp=time, frame_id=frame)


def pose(position=(0, 0, 0), rpy=(0, 0, 0)):
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = Rotation.from_euler("xyz", rpy).as_matrix(), position
    return matrix


def _filled(type_name, values):
    return message(type_name, **dict(zip("xyzw", map(float, values), strict=False)))


def _pose_message(matrix):
    turn = _filled("geometry_msgs/Quaternion", Rotation.from_matrix(matrix[:3, :3]).as_quat())
    return message(
        "geometry_msgs/Pose", position=_filled("geometry_msgs/Point", matrix[:3, 3]), orientation=turn
    )


def odometry(stamp, matrix, velocity=(0, 0, 0), frame="odom", child="base_link"):
    linear, angular = (_filled("geometry_msgs/Vector3", each) for each in (velocity, (0, 0, 0)))
    twist = message("geometry_msgs/Twist", linear=linear, angular=angular)
    return message(
        "nav_msgs/Odometry",
        header=header(stamp, frame),
        child_frame_id=child,
        pose=message("geometry_msgs/PoseWithCovariance", pose=_pose_message(matrix)),
        twist=message("geometry_msgs/TwistWithCovariance", twist=twist),
    )


def cloud(points, stamp, frame="base_link", height=1, **columns):
    """`columns` are further fields, packed after x, y and z."""
    columns = dict(zip("xyz", np.asarray(points, np.float32).reshape(-1, 3).T, strict=True)) | columns
    records = np.rec.fromarrays(list(columns.values()), names=list(columns))
    datatypes = {"uint32": 6, "float32": 7, "float64": 8}
    fields = [
        message("sensor_msgs/PointField", name=name, offset=offset, datatype=datatypes[kind.name])
        for name, (kind, offset) in records.dtype.fields.items()
    ]
    layout = {
        "height": height,
        "width": len(records) // height,
        "point_step": records.itemsize,
        "row_step": 0,
    }
    data = np.frombuffer(records.tobytes(), np.uint8)
    return message(
        "sensor_msgs/PointCloud2",
        header=header(stamp, frame),
        data=data,
        fields=fields,
        is_bigendian=False,
        **layout,
    )


def laser_scan(ranges, stamp, frame="base_link", time_increment=0.0):
    """A full turn from straight ahead, that reaches from 0.1 to 12 m."""
    step = 2 * np.pi / len(ranges)
    angles = {"angle_min": 0.0, "angle_max": 2 * np.pi - step, "angle_increment": step}
    fields = {"ranges": ranges, "range_min": 0.1, "range_max": 12.0, "time_increment": time_increment}
    return message("sensor_msgs/LaserScan", header=header(stamp, frame), **angles, **fields)


def camera_info(width=8, height=6, focal=5.0, center=(3.5, 2.5), binning=0, roi=(0, 0, 0, 0)):
    matrix = np.array([focal, 0, center[0], 0, focal, center[1], 0, 0, 1])
    region = dict(zip(("x_offset", "y_offset", "width", "height"), roi, strict=True))
    cut = {
        "binning_x": binning,
        "binning_y": binning,
        "roi": message("sensor_msgs/RegionOfInterest", **region),
    }
    return message("sensor_msgs/CameraInfo", width=width, height=height, k=matrix, p=np.zeros(12), **cut)


def image(pixels, encoding, stamp=100.0, frame="optical", padding=0):
    rows = np.pad(pixels.view(np.uint8), ((0, 0), (0, padding)), constant_values=255)
    layout = {"height": len(pixels), "width": pixels.shape[1], "step": rows.shape[1], "encoding": encoding}
    big = pixels.dtype.byteorder == ">"
    return message(
        "sensor_msgs/Image", header=header(stamp, frame), data=rows.ravel(), is_bigendian=big, **layout
    )


def detections(rows, stamp=100.0, *, in_box=True):
    """Rows of id, class, score and position."""
    found = []
    for name, class_id, score, position in rows:
        box, guess = (position, (0, 0, 0)) if in_box else ((0, 0, 0), position)
        result = message(
            "vision_msgs/ObjectHypothesisWithPose",
            hypothesis=message("vision_msgs/ObjectHypothesis", class_id=class_id, score=score),
            pose=message("geometry_msgs/PoseWithCovariance", pose=_pose_message(pose(guess))),
        )
        bbox = message("vision_msgs/BoundingBox3D", center=_pose_message(pose(box)))
        found.append(message("vision_msgs/Detection3D", results=[result], bbox=bbox, id=name))
    return message("vision_msgs/Detection3DArray", header=header(stamp, "camera"), detections=found)


def transforms(stamp=0.0, **frames):
    """A TFMessage. Each frame is given as its parent and its pose there."""
    rows = []
    for frame, (parent, matrix) in frames.items():
        place = _pose_message(matrix)
        transform = message("geometry_msgs/Transform", translation=place.position, rotation=place.orientation)
        fields = {"header": header(stamp, parent), "child_frame_id": frame, "transform": transform}
        rows.append(message("geometry_msgs/TransformStamped", **fields))
    return message("tf2_msgs/TFMessage", transforms=rows)


def static_tree(clock=lambda: 1000.0, **frames):
    tree = TransformTree(clock)
    tree.add(transforms(**frames), static=True)
    return tree
