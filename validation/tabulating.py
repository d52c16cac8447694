"""Running a simulation on every core, and printing its rates as a table."""

import argparse
import zlib
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from calibration import workers


class Table(NamedTuple):
    simulate: Callable  # from a random generator and a case to one value for each column
    datasets: int
    columns: list[str]
    cases: list

    def outcome(self, case, index):
        return self.simulate(np.random.default_rng([zlib.crc32(str(case).encode()), index]), case)

    def rates(self, case, datasets, mapper=map):
        found = np.array(list(mapper(partial(self.outcome, case), range(datasets))), float)
        return dict(zip(self.columns, found.mean(axis=0), strict=True))


def main(tables, description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("tables", nargs="*", default=list(tables), help=", ".join(tables))
    parser.add_argument("--datasets", type=int)
    parser.add_argument("--only", default="", help="run the rows whose name has this text")
    options = parser.parse_args()
    with workers() as mapper:
        for table in map(tables.get, options.tables):
            print(f"\n| Data | Nodes | Rows | {' | '.join(table.columns)} |")
            print(f"|{' --- |' * (len(table.columns) + 3)}")
            for case in (case for case in table.cases if options.only in str(case)):
                found = table.rates(case, options.datasets or table.datasets, mapper).values()
                cells = " | ".join(f"{rate:.3f}".replace("nan", "") for rate in found)
                print(f"| {case} | {cells} |", flush=True)
