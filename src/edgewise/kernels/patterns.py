"""Products with a data matrix whose 0/1 columns come first, and are handled by table look-up.

Identical rows are merged, and each row's 0/1 part is cut into chunks of a few bits. A product then
costs one look-up for each chunk, not one multiplication for each column.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from edgewise.kernels.compiling import step
from edgewise.kernels.lanes import LaneArray, filled
from edgewise.kernels.linear import fill

# Rows are summed in runs, which stay in cache and keep single precision accurate.
_RUN, _LONG_RUN = 128, 2048


class Patterns(NamedTuple):
    """The distinct rows of a matrix."""

    of_row: NDArray[np.intp]  # (row,): which pattern each original row has
    bits: NDArray[np.uint8]  # (0/1 column, pattern)
    reals: NDArray[Any]  # (other column, pattern)
    codes: NDArray[np.uint16]  # (chunk, pattern): positions in a look-up table
    members: NDArray[np.uint32]  # the patterns with a 1 in each 0/1 column, end to end, then all
    starts: NDArray[np.intp]  # (0/1 column + 2,): where each of those lists begins
    chunk_bits: int

    @property
    def table_size(self) -> int:
        return len(self.codes) << self.chunk_bits


def find_patterns(matrix: NDArray[np.bool_], reals: NDArray[Any]) -> Patterns:
    raw = [np.packbits(matrix, axis=1), np.ascontiguousarray(reals).view(np.uint8)]
    packed = np.ascontiguousarray(np.hstack(raw))
    keys = packed.view(f"V{packed.shape[1]}")[:, 0]
    _, first_rows, of_row = np.unique(keys, return_index=True, return_inverse=True)
    # Neighbours in sorted order share table entries, and would wait on each other's stores.
    order = np.argsort(first_rows)
    distinct = matrix[first_rows[order]]
    count, columns = distinct.shape

    # Chunks go three at a time. Their tables must be cheap next to the rows that use them.
    chunks = 3 * math.ceil(max(columns, 1) / (3 * (7 if count > 1000 else 6)))
    chunk_bits = math.ceil(max(columns, 1) / chunks)
    padded = np.pad(distinct, ((0, 0), (0, chunks * chunk_bits - columns)))
    cut = np.packbits(padded.reshape(count, chunks, chunk_bits), axis=2, bitorder="little")
    lists = [*map(np.flatnonzero, distinct.T), np.arange(count)]
    return Patterns(
        of_row=np.argsort(order)[of_row],
        bits=np.ascontiguousarray(distinct.T, np.uint8),
        reals=np.ascontiguousarray(reals[first_rows[order]].T),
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
    table[0] = coefficients[len(coefficients) - 1]
    for j in range(p):
        base, half = (j // chunk_bits) << chunk_bits, 1 << (j % chunk_bits)
        for code in range(base, base + half):
            table[code + half] = table[code] + coefficients[j]
    for chunk in range(0, len(codes), 3):
        first, second, third = codes[chunk], codes[chunk + 1], codes[chunk + 2]
        for i in range(len(out)):
            part = table[first[i]] + table[second[i]] + table[third[i]]
            out[i] = out[i] + part if chunk else part
    reals, last = patterns.reals, len(patterns.reals) - 1
    for j in range(0, last + 1, 4):
        k, m, r = min(j + 1, last), min(j + 2, last), min(j + 3, last)
        a, b = coefficients[p + j], coefficients[p + k] * (k - j)
        c, d = coefficients[p + m] * (m - k), coefficients[p + r] * (r - m)
        for i in range(len(out)):
            out[i] += a * reals[j, i] + b * reals[k, i] + c * reals[m, i] + d * reals[r, i]


@step
def _add_real_sums(
    reals: NDArray[Any], values: LaneArray, members: NDArray[np.uint32], first: int, out: LaneArray
) -> None:
    """Add to `out` from position `first` on, four columns at a time."""
    last = len(reals) - 1
    for start in range(0, len(members) if last >= 0 else 0, _RUN):
        for j in range(0, last + 1, 4):
            k, m, r = min(j + 1, last), min(j + 2, last), min(j + 3, last)
            a = b = c = d = filled(values, 0.0)
            for position in range(start, min(start + _RUN, len(members))):
                i = members[position]
                value = values[i]
                a, b = a + value * reals[j, i], b + value * reals[k, i]
                c, d = c + value * reals[m, i], d + value * reals[r, i]
            out[first + j] += a
            out[first + k] += b * (k - j)
            out[first + m] += c * (m - k)
            out[first + r] += d * (r - m)


@step
def _add_bit_sums(
    patterns: Patterns,
    values: LaneArray,
    members: NDArray[np.uint32],
    table: LaneArray,
    out: LaneArray,
) -> None:
    """Add to the entries of `out` for the 0/1 columns, and to its last."""
    codes, chunk_bits = patterns.codes, patterns.chunk_bits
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
    for j in range(len(patterns.bits) - 1, -1, -1):
        base, half = (j // chunk_bits) << chunk_bits, 1 << (j % chunk_bits)
        total = filled(values, 0.0)
        for code in range(base, base + half):
            total += table[code + half]
            table[code] += table[code + half]
        out[j] += total
    out[len(out) - 1] += table[0]


@step
def column_sums(
    patterns: Patterns,
    values: LaneArray,
    times: int,
    table: LaneArray,
    scratch: LaneArray,
    out: LaneArray,
) -> None:
    """`out = (values * X[:, times]) @ X`, with X as in `predict`."""
    p = len(patterns.bits)
    if p <= times < len(out) - 1:
        for i in range(len(values)):
            scratch[i] = values[i] * patterns.reals[times - p, i]
        values = scratch
    among = min(times, p)
    members = patterns.members[patterns.starts[among] : patterns.starts[among + 1]]
    fill(out, 0.0)
    for start in range(0, len(members), _LONG_RUN):
        _add_bit_sums(patterns, values, members[start : start + _LONG_RUN], table, out)
    _add_real_sums(patterns.reals, values, members, p, out)
