"""A binary heap of a graph's nodes. Unlike `heapq`, it holds a node once, however often its rank falls."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from camplan_ros.jit import Array, lean_kernel


class NodeQueue(NamedTuple):
    nodes: Array  # in each slot of the heap
    ranks: Array  # in each slot; the first is the lowest, and those that are empty are infinite
    slots: Array  # of each node, or -1
    size: Array  # (1,)

    @staticmethod
    def empty(count: int) -> NodeQueue:
        """For nodes whose numbers are below `count`."""
        nodes, slots = np.full((2, count), -1)
        return NodeQueue(nodes, np.full(count + 1, np.inf), slots, np.zeros(1, np.int64))


@lean_kernel
def push(queue: NodeQueue, node: int, rank: float) -> None:
    """Add `node`, or if it is there already, lower its rank to this."""
    slot = queue.slots[node]
    if slot < 0:
        slot = queue.size[0]
        queue.size[0] += 1
    while slot > 0:
        parent = (slot - 1) // 2
        if queue.ranks[parent] <= rank:
            break
        _put(queue, slot, queue.nodes[parent], queue.ranks[parent])
        slot = parent
    _put(queue, slot, node, rank)


@lean_kernel
def pop(queue: NodeQueue) -> int:
    """Take out the node of the lowest rank. There must be one."""
    queue.size[0] -= 1
    first, size, slot = queue.nodes[0], queue.size[0], 0
    node, rank = queue.nodes[size], queue.ranks[size]
    while 2 * slot + 1 < size:
        child = 2 * slot + 1 + (queue.ranks[2 * slot + 2] < queue.ranks[2 * slot + 1])
        if queue.ranks[child] >= rank:
            break
        _put(queue, slot, queue.nodes[child], queue.ranks[child])
        slot = child
    _put(queue, slot, node, rank)
    queue.slots[first], queue.ranks[size] = -1, np.inf
    return first


@lean_kernel
def _put(queue: NodeQueue, slot: int, node: int, rank: float) -> None:
    queue.nodes[slot], queue.ranks[slot], queue.slots[node] = node, rank, slot
