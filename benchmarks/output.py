"""The time and size of each output, for a result with 100,128 edges."""

import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import edgewise as ew

if __name__ == "__main__":
    rows = np.random.default_rng(0).normal(size=(1200, 448))
    table = pd.DataFrame(rows).add_prefix("g").assign(group=np.arange(1200) % 2)
    result = ew.likelihood_ratio_test(table, "group")
    with TemporaryDirectory() as folder:
        for step, name in [
            (result.save, "result.edgewise"),
            (ew.load, "result.edgewise"),
            (result.to_csv, "tables"),
            (result.to_excel, "tables.xlsx"),
            (result.to_graphml, "networks.graphml"),
        ]:
            started = time.process_time()
            step(path := Path(folder, name))
            seconds = time.process_time() - started
            size = sum(file.stat().st_size for file in [path, *path.glob("*")] if file.is_file())
            print(f"{step.__name__}: {seconds:.2f} s of CPU, {size / 1e6:.0f} MB")
