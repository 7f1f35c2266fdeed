"""Cells of a cubic lattice as integer keys, and a hash table of such keys."""

from __future__ import annotations

import math
from itertools import product
from typing import NamedTuple

import numpy as np

from camplan_ros.geometry.vectors import Vector
from camplan_ros.jit import Array, kernel, lean_kernel

Cell = tuple[int, int, int]
NO_KEY = -1
_BITS = 21  # keys repeat after two million cells, far more than any table spans
_MASK = (1 << _BITS) - 1
_TOPS = sum(1 << _BITS * axis + _BITS - 1 for axis in range(3))  # the highest bit of each axis
_STEPS = sorted(product((-1, 0, 1), repeat=3), key=np.count_nonzero)[1:]  # the six faces first
NEIGHBORS = (np.array(_STEPS) & _MASK) @ (1 << 2 * _BITS, 1 << _BITS, 1)  # as keys, for `key_sum`
_SCATTER = np.uint64(0xD1B54D5E4C232E4B)  # an irrational fraction for each axis, so that neighbours lie apart
_HALF = np.uint64(32)  # bits
_ENTRY_RECORD = np.dtype([("key", np.int64), ("value", np.int64)])


class Table(NamedTuple):
    """Few slots are taken, so that the first guess is nearly always right, and they are small."""

    slots: Array  # the number of an entry, or 0
    entries: Array  # in the order of their coming; the first has the count for a key, and the value NO_KEY


@lean_kernel
def cell_of(point: Vector, size: float) -> Cell:
    inverse = 1.0 / size
    return math.floor(point[0] * inverse), math.floor(point[1] * inverse), math.floor(point[2] * inverse)


@lean_kernel
def key_of(cell: Cell) -> int:
    return (cell[0] & _MASK) << 2 * _BITS | (cell[1] & _MASK) << _BITS | cell[2] & _MASK


@lean_kernel
def cell_from(key: int) -> Cell:
    return key >> 2 * _BITS, key >> _BITS & _MASK, key & _MASK


@lean_kernel
def block_key(key: int, cells: int) -> int:
    """The key of the block, a power of two `cells` wide, that holds a cell. It is its lowest cell's."""
    return key & ~key_of((cells - 1, cells - 1, cells - 1))


@lean_kernel
def key_sum(key: int, step: int) -> int:
    """The key of the sum of two keys' cells. No axis carries into the next."""
    return (key & ~_TOPS) + (step & ~_TOPS) ^ (key ^ step) & _TOPS


@kernel
def new_table(capacity: int) -> Table:
    """An empty table for at most `capacity` keys."""
    table = Table(np.empty(4 * capacity + 16, np.uint32), np.empty(capacity + 1, _ENTRY_RECORD))
    clear(table)
    return table


@lean_kernel
def clear(table: Table) -> None:
    for slot in range(len(table.slots)):
        table.slots[slot] = 0
    table.entries[0].key, table.entries[0].value = 0, NO_KEY


@kernel
def table_of(records: Array, capacity: int) -> Table:
    """A table from the keys of `records` to their numbers, with room for `capacity` in all."""
    table = new_table(capacity)
    for number in range(len(records)):
        store(table, records[number].key, number)
    return table


@lean_kernel
def _slot_of(table: Table, key: int) -> np.uint64:
    """The slot that leads to `key`, or else the empty one where it belongs."""
    slots, entries = table
    size = np.uint64(len(slots))
    slot = (np.uint64(key) * _SCATTER >> _HALF) * size >> _HALF
    while (slots[slot] != 0) & (entries[slots[slot]].key != key):
        slot = (slot if slot else size) - np.uint64(1)
    return slot


@lean_kernel
def lookup(table: Table, key: int) -> int:
    """The value stored for `key`, or NO_KEY."""
    return table.entries[table.slots[_slot_of(table, key)]].value


@lean_kernel
def store(table: Table, key: int, value: int) -> int:
    """Store `value` for `key` unless it has one. Returns the value that it has then."""
    slots, entries = table
    slot = _slot_of(table, key)
    if not slots[slot]:
        entries[0].key += 1
        slots[slot] = entries[0].key
        entries[slots[slot]].key, entries[slots[slot]].value = key, value
    return entries[slots[slot]].value
