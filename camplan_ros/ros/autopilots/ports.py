"""The bytes of a MAVLink link: a serial port or a UDP socket. Neither ever waits."""

from __future__ import annotations

import os
import re
import socket
from contextlib import suppress
from typing import Any

from camplan_ros.errors import CamplanError, ConfigError

_MOST_READS = 200  # datagrams a tick, so that a flood cannot hold it up


def open_port(link: object) -> UdpPort | SerialPort:
    """Raises CamplanError."""
    text = link.strip() if isinstance(link, str) else ""
    if (udp := re.fullmatch(r"udp(in|out):([\w.-]+):(\d+)", text)) and 0 < int(udp[3]) < 65536:
        return UdpPort(udp[2], int(udp[3]), listens=udp[1] == "in")
    if serial := re.fullmatch(r"(/\S+):([1-9]\d{3,6})", text):
        return SerialPort(serial[1], int(serial[2]))
    raise ConfigError(
        f"link is {link!r}, but must name the way to the autopilot: DEVICE:BAUD, as in /dev/ttyACM0:921600; "
        "udpin:ADDRESS:PORT to listen; or udpout:ADDRESS:PORT to call."
    )


class UdpPort:
    """One that listens is mute until it is told whom to `answer`."""

    trouble = ""

    def __init__(self, host: str, port: int, *, listens: bool) -> None:
        self._socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self._socket.setblocking(False)
        self._listens = listens
        self._peer: Any = None
        try:
            if listens:
                self._socket.bind((host, port))
            else:
                self._peer = socket.gethostbyname(host), port
        except (OSError, UnicodeError) as error:
            self._socket.close()
            raise CamplanError(
                f"Cannot open UDP {host}:{port}: {error}. Check the address, and that no other program, "
                "such as MAVROS or a ground station, has the port."
            ) from error

    def read(self) -> list[tuple[bytes, Any]]:
        """All that has come, with its senders."""
        datagrams: list[tuple[bytes, Any]] = []
        with suppress(OSError):
            while len(datagrams) < _MOST_READS:
                datagrams.append(self._socket.recvfrom(65535))
        return datagrams

    def answer(self, sender: Any) -> None:
        if self._listens:
            self._peer = sender

    def write(self, data: bytes) -> None:
        if self._peer:
            with suppress(OSError):
                self._socket.sendto(data, self._peer)

    def close(self) -> None:
        self._socket.close()


class SerialPort:
    """A device that goes away, as on USB when the autopilot restarts, is opened again."""

    def __init__(self, device: str, baud: int) -> None:
        try:
            import serial
        except ImportError as error:
            raise CamplanError("A serial link needs pyserial. Install it: pip install pyserial") from error
        self.trouble = ""
        try:
            self._serial = serial.Serial(device, baud, timeout=0, exclusive=True)
        except (OSError, ValueError) as error:
            raise CamplanError(
                f"Cannot open {device} at {baud} baud: {error}. Check the cable, that you are in the group "
                "dialout, and that no other program has the port."
            ) from error

    def read(self) -> list[tuple[bytes, Any]]:
        try:
            if not self._serial.is_open:
                self._serial.open()
            data, self.trouble = self._serial.read(65535), ""
        except OSError:
            self._serial.close()
            self.trouble = f"{self._serial.port} has gone. Check the cable."
            return []
        return [(data, None)]

    def answer(self, sender: Any) -> None:
        return

    def write(self, data: bytes) -> None:
        if self._serial.is_open:
            with suppress(OSError):  # pyserial's own write would wait on a full buffer.
                os.write(self._serial.fileno(), data)

    def close(self) -> None:
        self._serial.close()
