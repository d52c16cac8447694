"""CPU seconds that `ew.read` takes for each format, on long and on wide tables."""

import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
import rdata
import xlsxwriter

import edgewise as ew

SHAPES = [(25_000, 50), (100_000, 50), (200, 5_000), (200, 20_000)]
EXCEL_COLUMNS = 16_384


def write_xlsx(table, path):
    with xlsxwriter.Workbook(path, {"constant_memory": True}) as book:
        sheet = book.add_worksheet()
        for i, row in enumerate([list(table), *table.to_numpy().tolist()]):
            sheet.write_row(i, 0, row[:EXCEL_COLUMNS])


WRITERS = {
    "csv": lambda table, path: table.to_csv(path, index=False),
    "xlsx": write_xlsx,
    "sav": pyreadstat.write_sav,
    "dta": pyreadstat.write_dta,
    "rds": lambda table, path: rdata.write_rds(path, table),
    "parquet": lambda table, path: table.to_parquet(path),
}


def seconds(suffix, shape):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=shape).round(2)).add_prefix("q")
    with tempfile.TemporaryDirectory() as folder:
        WRITERS[suffix](table, path := Path(folder) / f"data.{suffix}")
        start = time.process_time()
        ew.read(path)
        return time.process_time() - start


if __name__ == "__main__":
    print("format", *(f"{rows:,} x {columns:,}" for rows, columns in SHAPES), sep=" | ")
    for suffix in WRITERS:
        seconds(suffix, (50, 5))  # the imports
        print(suffix, *(f"{seconds(suffix, shape):.2f}" for shape in SHAPES), sep=" | ", flush=True)
