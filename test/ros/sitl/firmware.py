"""Real firmware on its own simulator, in the stand-in's place. Everything is north, east, down.

The test is its pilot over one link, and relays a second to the adapter.
"""

import math
import socket
import struct
import subprocess
from collections import deque
from contextlib import suppress
from pathlib import Path
from select import select

import numpy as np
from geographiclib.geodesic import Geodesic
from pymavlink.dialects.v20 import ardupilotmega as mavlink
from scipy.spatial.transform import Rotation
from stand_in import LEGS, TICK, Multirotor

HOME = 47.397742, 8.545594, 488.0  # degrees, and metres above the sea
_MOST_POLLS = 15_000  # of 2 ms, after which the firmware has died
A_DEGREE = np.array(
    [Geodesic.WGS84.Inverse(*HOME[:2], *np.add(HOME[:2], step))["s12"] * 1e3 for step in np.eye(2) / 1e3]
)


def degrees_of(north, east):
    return (np.array(HOME[:2]) + np.array([north, east]) / A_DEGREE).tolist()


class Wire:
    """A loopback port that answers whoever spoke last."""

    def __init__(self):
        self.socket, self.peer = socket.socket(socket.AF_INET, socket.SOCK_DGRAM), None
        self.socket.bind(("127.0.0.1", 0))
        self.socket.setblocking(False)
        self.port, self.mav = self.socket.getsockname()[1], mavlink.MAVLink(self, 255, 190)
        self.mav.robust_parsing = True

    def datagrams(self):
        with suppress(BlockingIOError):
            while True:
                data, self.peer = self.socket.recvfrom(65535)
                yield data

    def messages(self):
        return [message for data in self.datagrams() for message in self.mav.parse_buffer(data) or ()]

    def write(self, data):
        if self.peer:
            self.socket.sendto(data, self.peer)


class Firmware(Multirotor):
    """Both the vehicle and its end of the link. `position`, `velocity` and `attitude` are the truth."""

    adapter, system = "mavlink", 1

    def __init__(self, binary, folder, instance, parameters, namespace):
        self.vehicle, self.folder, self.namespace, self.is_cut = self, folder, namespace, False
        self.pilot, self.companion, self.relay = Wire(), Wire(), Wire()
        self.arguments = ["-p", f"link:=udpout:127.0.0.1:{self.relay.port}"]
        self.ticks, self.stick, self.newest, self.said, self.commands = 0, np.zeros(3), {}, [], []
        self._truths, self._unrelayed, self._burst = deque(), deque(), {}
        self._pose_at, self._ground = -math.inf, None
        self._command, self._environment = self._prepare(Path(binary), instance, parameters)
        self.process = None

    @property
    def time(self):
        return self.ticks * TICK

    @property
    def pose_age(self):
        return self.time - self._pose_at + 0.001

    @property
    def armed(self):
        return bool(self.newest["HEARTBEAT"].base_mode & mavlink.MAV_MODE_FLAG_SAFETY_ARMED)

    @property
    def mode(self):
        number = self.newest["HEARTBEAT"].custom_mode
        return next((name for name, mode in self.modes.items() if self._number(*mode) == number), number)

    @property
    def log(self):
        return "\n".join(self.said)

    def boot(self):
        """Until it reports its truth."""
        self._start()
        while not self._truths:
            self._read_pilots_link()
            if "HEARTBEAT" in self.newest:
                for name, rate in self.streams.items():
                    number = getattr(mavlink, f"MAVLINK_MSG_ID_{name}")
                    self.command(mavlink.MAV_CMD_SET_MESSAGE_INTERVAL, number, 1e6 / rate)
        self.ticks = math.ceil(self._truths[-1][0] / TICK)
        self.advance()

    def await_estimate(self):
        while not self._is_ready():
            assert self.time < 200, self.log
            self.advance()
            self.report()

    def advance(self):
        self.ticks += 1
        if self.ticks % 5 == 0:
            self._move_sticks()
            self._greet()
        while not self._truths or self._truths[-1][0] < self.time:
            self._read_pilots_link()
        while self._truths[0][0] < self.time:
            self._truths.popleft()
        stamp, message = self._truths[0]
        latitude, longitude, altitude, self.velocity, wxyz = self._truth_of(message)
        self._ground = altitude if self._ground is None else self._ground
        north, east = (np.array([latitude, longitude]) - HOME[:2]) * A_DEGREE
        self.position = [north, east, self._ground - altitude - LEGS] + self.velocity * (self.time - stamp)
        self.attitude = Rotation.from_quat(np.roll(wxyz, -1)).as_matrix()

    def report(self):
        """What it sent while it ran past the tick waits for the next."""
        self._unrelayed += self.companion.messages()
        while self._unrelayed and getattr(self._unrelayed[0], "time_boot_ms", 0) / 1e3 <= self.time:
            message = self._unrelayed.popleft()
            if not self.is_cut:
                self.relay.write(message.get_msgbuf())
                if message.get_type() == "LOCAL_POSITION_NED":
                    self._pose_at = message.time_boot_ms / 1e3

    def listen(self):
        for message in self.relay.messages():
            if not self.is_cut:
                self.companion.write(message.get_msgbuf())
                if message.get_type() == "COMMAND_LONG":
                    self.commands.append(message.command)

    def restart_clock(self):
        """Its clock is the test's."""

    def command(self, number, *parameters):
        self.pilot.mav.command_long_send(self.system, 1, number, 0, *parameters, *[0] * (7 - len(parameters)))

    def select(self, mode):
        self.command(mavlink.MAV_CMD_DO_SET_MODE, 1, *self.modes[mode])

    def arm(self):
        self.command(mavlink.MAV_CMD_COMPONENT_ARM_DISARM, 1)

    def set(self, name, value):
        """PX4 wants a whole number's bytes in the float's place."""
        kind = mavlink.MAV_PARAM_TYPE_REAL32
        if self.px4 and isinstance(value, int):
            (value,), kind = struct.unpack("f", struct.pack("i", value)), mavlink.MAV_PARAM_TYPE_INT32
        self.pilot.mav.param_set_send(self.system, 1, name.encode(), value, kind)

    def close(self):
        if self.process:
            self.process.kill()
            self.process.wait()
        for wire in (self.pilot, self.companion, self.relay):
            wire.socket.close()

    def _start(self):
        with (self.folder / "firmware.log").open("w") as log:
            streams = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
            self.process = subprocess.Popen(self._command, cwd=self.folder, env=self._environment, **streams)

    def _greet(self):
        self.pilot.mav.heartbeat_send(mavlink.MAV_TYPE_GCS, mavlink.MAV_AUTOPILOT_INVALID, 0, 0, 0)

    def _has_spoken(self):
        return select([self.pilot.socket], [], [], 0.002)[0]

    def _read_pilots_link(self):
        """The truth has no stamp, but comes in one burst with the time."""
        polls = 0
        while not self._has_spoken():
            assert (polls := polls + 1) < _MOST_POLLS, (self.folder / "firmware.log").read_text()
            if not self.newest:
                self._greet()
        for message in self.pilot.messages():
            if message.get_srcComponent() != mavlink.MAV_COMP_ID_AUTOPILOT1:
                continue
            self.newest[kind := message.get_type()] = message
            if kind == "STATUSTEXT":
                self.said.append(f"{self.time:.1f} {message.text}")
            elif kind in ("ATTITUDE", self.truth):
                self._burst[kind] = message
            if len(self._burst) == 2:
                stamp = self._burst.pop("ATTITUDE").time_boot_ms / 1e3
                self._truths.append((stamp, self._burst.pop(self.truth)))
