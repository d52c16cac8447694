"""Products with a 0/1 data matrix, by table look-up.

Identical rows are merged, and each row is cut into chunks of a few bits. A product then costs one
look-up for each chunk, not one multiplication for each column.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from edgewise.kernels.compiling import step
from edgewise.kernels.lanes import LaneArray, filled
from edgewise.kernels.linear import fill


class Patterns(NamedTuple):
    """The distinct rows of a 0/1 matrix."""

    of_row: NDArray[np.intp]  # (row,): which pattern each original row has
    bits: NDArray[np.uint8]  # (column, pattern)
    codes: NDArray[np.uint16]  # (chunk, pattern): positions in a look-up table
    members: NDArray[np.uint32]  # the patterns with a 1 in each column, end to end, then all
    starts: NDArray[np.intp]  # (column + 2,): where each of those lists begins
    chunk_bits: int

    @property
    def table_size(self) -> int:
        return len(self.codes) << self.chunk_bits


def find_patterns(matrix: NDArray[np.bool_]) -> Patterns:
    packed = np.ascontiguousarray(np.packbits(matrix, axis=1))
    keys = packed.view(f"V{packed.shape[1]}")[:, 0]
    _, first_rows, of_row = np.unique(keys, return_index=True, return_inverse=True)
    # Neighbours in sorted order share table entries, and would wait on each other's stores.
    order = np.argsort(first_rows)
    distinct = matrix[first_rows[order]]
    count, columns = distinct.shape

    # Chunks go three at a time. Their tables must be cheap next to the rows that use them.
    chunks = 3 * math.ceil(columns / (3 * (7 if count > 1000 else 6)))
    chunk_bits = math.ceil(columns / chunks)
    padded = np.pad(distinct, ((0, 0), (0, chunks * chunk_bits - columns)))
    cut = np.packbits(padded.reshape(count, chunks, chunk_bits), axis=2, bitorder="little")
    lists = [*map(np.flatnonzero, distinct.T), np.arange(count)]
    return Patterns(
        of_row=np.argsort(order)[of_row],
        bits=np.ascontiguousarray(distinct.T, np.uint8),
        codes=np.ascontiguousarray((cut[:, :, 0] + (np.arange(chunks) << chunk_bits)).T, np.uint16),
        members=np.concatenate(lists).astype(np.uint32),
        starts=np.cumsum([0, *map(len, lists)], dtype=np.intp),
        chunk_bits=chunk_bits,
    )


@step
def predict(patterns: Patterns, coefficients: LaneArray, table: LaneArray, out: LaneArray) -> None:
    """`out = X @ coefficients`, where X ends in a column of ones."""
    codes, chunk_bits, p = patterns.codes, patterns.chunk_bits, len(patterns.bits)
    for chunk in range(len(codes)):
        table[chunk << chunk_bits] = 0.0
    table[0] = coefficients[p]
    for j in range(p):
        base, half = (j // chunk_bits) << chunk_bits, 1 << (j % chunk_bits)
        for code in range(base, base + half):
            table[code + half] = table[code] + coefficients[j]
    for chunk in range(0, len(codes), 3):
        first, second, third = codes[chunk], codes[chunk + 1], codes[chunk + 2]
        for i in range(len(out)):
            part = table[first[i]] + table[second[i]] + table[third[i]]
            out[i] = out[i] + part if chunk else part


@step
def column_sums(
    patterns: Patterns, values: LaneArray, among: int, table: LaneArray, out: LaneArray
) -> None:
    """`out = values @ X` over the patterns with a 1 in column `among`; X as in `predict`."""
    codes, chunk_bits, p = patterns.codes, patterns.chunk_bits, len(patterns.bits)
    members = patterns.members[patterns.starts[among] : patterns.starts[among + 1]]
    fill(table, 0.0)
    for chunk in range(0, len(codes), 3):
        first, second, third = codes[chunk], codes[chunk + 1], codes[chunk + 2]
        for position in range(len(members)):
            i = members[position]
            value = values[i]
            table[first[i]] += value
            table[second[i]] += value
            table[third[i]] += value
    # Folding a table in half sums out its highest bit.
    for j in range(p - 1, -1, -1):
        base, half = (j // chunk_bits) << chunk_bits, 1 << (j % chunk_bits)
        total = filled(values, 0.0)
        for code in range(base, base + half):
            total += table[code + half]
            table[code] += table[code + half]
        out[j] = total
    out[p] = table[0]
