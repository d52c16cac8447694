"""Simulated inputs of any shape, and files that hold them."""

import sys
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

import edgewise as ew

sys.path.append(str(Path(__file__).parents[1] / "validation"))
SAMPLING_RATE = 160


class Shape(NamedTuple):
    rows: int
    nodes: int


def _in_two_groups(population, rows):
    first = rows * 11 // 20
    parts = [
        population.sample(first, rng=1),
        population.scale_strongest(0).sample(rows - first, rng=2),
    ]
    table = pd.concat(parts, ignore_index=True)
    table.insert(0, "group", np.repeat([1, 2], [first, rows - first]))
    return table


@cache
def population(nodes):
    return ew.simulate.Gaussian.random(nodes, 3 / nodes, rng=9)


@cache
def scores(shape):
    return _in_two_groups(population(shape.nodes), shape.rows)


@cache
def ratings(shape):
    cut = ew.simulate.Gaussian(population(shape.nodes).weights, cuts=[-1.1, -0.3, 0.4, 1.2])
    return _in_two_groups(cut, shape.rows)


@cache
def symptoms(shape):
    return _in_two_groups(ew.simulate.Ising.random(shape.nodes, 2 / shape.nodes, rng=9), shape.rows)


def with_gaps(shape):
    table = ratings(shape)
    gaps = np.random.default_rng(9).random(table.shape) < 0.03
    return table.mask(gaps).assign(group=table["group"])


def with_columns(**formulas):
    """Ratings, and further columns that follow from the row's number."""
    return lambda shape: ratings(shape).assign(
        **{name: formula(np.arange(shape.rows)) for name, formula in formulas.items()}
    )


@cache
def diaries(shape):
    """Its rows are people, with about 60 beeps each."""
    from dynamics_rates import Case, diaries

    sizes = shape.rows // 2, shape.rows - shape.rows // 2
    return diaries(np.random.default_rng(9), Case("Plain", shape.nodes, sizes))


@cache
def recordings(shape, folder):
    """A folder of 14 EDF files, and the people's table. The shape's rows are seconds."""
    from dynamics_rates import coupled_recordings
    from edfio import Edf, EdfSignal

    rng, own = np.random.default_rng(9), folder / f"eeg-{shape.rows}-{shape.nodes}"
    signals, people = coupled_recordings(rng, 14, shape.nodes, shape.rows, SAMPLING_RATE)
    own.mkdir()
    for person, channels in signals.items():
        Edf(
            [
                EdfSignal(20 * channel, SAMPLING_RATE, label=f"E{j}", physical_dimension="uV")
                for j, channel in enumerate(channels)
            ]
        ).write(own / f"{person}.edf")
    people.to_csv(file := own.with_suffix(".csv"), index=False)
    return own, file


def _write_xlsx(table, path):
    import xlsxwriter

    with xlsxwriter.Workbook(path, {"constant_memory": True}) as book:
        sheet = book.add_worksheet()
        for i, row in enumerate([list(table), *table.to_numpy().tolist()]):
            sheet.write_row(i, 0, row)


@cache
def file_of(make, shape, folder, suffix="csv"):
    import pyreadstat
    import rdata

    writers = {
        "csv": lambda table, path: table.to_csv(path, index=False),
        "xlsx": _write_xlsx,
        "sav": pyreadstat.write_sav,
        "dta": pyreadstat.write_dta,
        "xpt": pyreadstat.write_xport,
        "rds": lambda table, path: rdata.write_rds(path, table),
        "parquet": pd.DataFrame.to_parquet,
    }
    path = folder / f"{make.__name__}-{shape.rows}-{shape.nodes}.{suffix}"
    writers[suffix](make(shape).round(3), path)
    return path
