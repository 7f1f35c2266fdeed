"""Carries out requests in the order in which they were sent, whatever their topic or service."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from rclpy.callback_groups import CallbackGroup
from rclpy.node import Node

QUEUE_DEPTH = 256  # requests that may wait on each topic and service

_Pending = tuple[int, Callable[[], object]]  # DDS's source timestamp, and what carries it out


class RequestQueue(CallbackGroup):
    """The callback group of the subscriptions and services whose order matters.

    An executor would serve them in the order of their creation, one message of each a round. No callback
    of a service is told when its request was sent, so this takes them from rclpy's handles itself.
    """

    def __init__(self, node: Node) -> None:
        super().__init__()
        self._node = node

    def can_execute(self, entity: Any) -> bool:
        return True

    def ending_execution(self, entity: Any) -> None:
        """Never called, since no execution begins."""

    def beginning_execution(self, entity: Any) -> bool:
        """The executor has found one of them ready. It is left nothing to do."""
        self.carry_out()
        return False

    def carry_out(self) -> None:
        """Take until all are empty at once, since an earlier request may reach one that was just tried."""
        pending: list[_Pending] = []
        for _ in range(2 * QUEUE_DEPTH):  # so that a flood cannot hold up the tick for ever
            taken = [_take_message(each) for each in self._node.subscriptions if each.callback_group is self]
            taken += [_take_call(each) for each in self._node.services if each.callback_group is self]
            if not any(taken):
                break
            pending += filter(None, taken)
        for _, act in sorted(pending, key=lambda request: request[0]):
            act()


def _take_message(subscription: Any) -> _Pending | None:
    with subscription.handle:
        taken = subscription.handle.take_message(subscription.msg_type, subscription.raw)
    return (taken[1]["source_timestamp"], partial(subscription.callback, taken[0])) if taken else None


def _take_call(service: Any) -> _Pending | None:
    def answer() -> None:
        service.send_response(service.callback(request, service.srv_type.Response()), header)

    with service.handle:
        request, header = service.handle.service_take_request(service.srv_type.Request)
    return None if header is None else (header.source_timestamp, answer)
