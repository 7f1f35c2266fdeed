"""The package's metadata. colcon reads it back as literals, so python_requires cannot be among it."""

from pathlib import Path

from setuptools import find_packages, setup

HAS_SMALL_WHEELS = "sys_platform == 'linux' and platform_machine == 'x86_64'"
HAS_NO_SMALL_WHEELS = "sys_platform != 'linux' or platform_machine != 'x86_64'"
ROS_WHEELS = [
    "ros-rclpy[fastrtps]>=7",
    "ros-diagnostic-msgs",
    "ros-nav-msgs",
    "ros-sensor-msgs",
    "ros-std-srvs",
    "ros-trajectory-msgs",
    "ros-visualization-msgs",
]
BAG_READERS = ["rosbags>=0.11"]
BVH_READER = "bvhio; python_version < '3.14'"  # Its PyGLM has no wheel for later ones.
MAVLINK = ["pymavlink>=2.4.40", "pyserial>=3.5"]
WORLD_FOLDERS = ["worlds", "worlds/models", "worlds/sensors", "worlds/vehicles"]


def shared(folder: str, pattern: str) -> tuple[str, list[str]]:
    return f"share/camplan_ros/{folder}", sorted(str(path) for path in Path(folder).glob(pattern))


setup(
    name="camplan_ros",
    version="0.1.0",
    description="Point clouds and a target in; smooth, collision-checked setpoints out.",
    maintainer="Camplanros maintainers",
    maintainer_email="maintainers@users.noreply.camplanros.example",
    license="Apache-2.0",
    packages=find_packages(include=["camplan_ros", "camplan_ros.*"]),
    package_data={"camplan_ros.sim": ["scenes/*.yaml"], "camplan_ros.walkers": ["*.yaml", "scenes/*.yaml"]},
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/camplan_ros"]),
        ("share/camplan_ros", ["package.xml"]),
        shared("launch", "*.launch.py"),
        shared("config", "*.*"),
        shared("config/sensors", "*.yaml"),
        *(shared(folder, "*.sdf") for folder in WORLD_FOLDERS),
    ],
    zip_safe=False,
    install_requires=[
        "click>=8",
        "geographiclib>=1.52",
        "matplotlib>=3.5",
        "mcap>=1.1",
        "numba>=0.60",
        "numpy>=1.22",
        f"open3d-cpu>=0.18; {HAS_SMALL_WHEELS}",
        f"open3d>=0.18; {HAS_NO_SMALL_WHEELS}",
        "pillow>=9",
        "PyYAML>=5.4",
        "scipy>=1.10",
        "tqdm>=4.57",
    ],
    extras_require={
        # Only for a machine with no ROS: these would be mixed into a sourced installation.
        "ros": [f"{wheel}; {HAS_SMALL_WHEELS}" for wheel in ROS_WHEELS],
        "bags": BAG_READERS,
        "bench": [f"miniballcpp>=0.2.3; {HAS_SMALL_WHEELS}", "ompl>=2", "psutil>=5.9", "pypatchworkpp"],
        "mavlink": MAVLINK,
        "view": ["viser>=1.1"],
        "walkers": ["shapely>=2.1"],
        "test": [BVH_READER, "hypothesis", "pytest", "pytest-xdist", "setuptools", *BAG_READERS, *MAVLINK],
        "dev": ["mkdocs>=1.6", "mypy", "playwright", "ruff", "types-PyYAML"],
    },
    entry_points={
        "console_scripts": [
            "camplan = camplan_ros.cli.main:main",
            "camplan_autopilot = camplan_ros.ros.autopilots.node:main",
            "camplan_node = camplan_ros.ros.node.__main__:main",
        ]
    },
)
