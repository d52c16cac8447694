"""Networks over time beside NumPy, MNE and R's lme4.

python benchmarks/dynamics.py [--rscript PATH] [synchronization] [eegmat] [diaries]
"""

import argparse
import lzma
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from edge_tests import DATA, row, seconds

import edgewise as ew

sys.path.append(str(Path(__file__).parents[1] / "tests"))


def synchronization(_):
    import oracles

    noise = np.random.default_rng(1).normal(size=(128, 15_000))
    signals = ew.dynamics.band_filter(noise, 250, band="alpha").signals
    for channels in (28, 128):
        part, start = signals[:channels], time.perf_counter()
        # For many channels, the plain version is timed on every tenth graph.
        skip = 1 if channels < 100 else 10
        oracles.synchronization(part, 7, 6, 35, 375, 14, skip)
        plain = skip * (time.perf_counter() - start)
        ours = seconds(
            lambda part=part: ew.dynamics.synchronization_likelihood(
                part, 250, lag=7, dimension=6, step=1 / 250, progress=False
            ),
            runs=3,
        )
        row(f"Synchronization at every sample, {channels} channels", "NumPy", plain, ours)


def read_and_filter(folder):
    import mne

    for file in sorted(Path(folder).iterdir()):
        raw = mne.io.read_raw(file, preload=True, verbose="ERROR")
        for low, high in ew.dynamics.BANDS.values():
            raw.copy().filter(low, high, verbose="ERROR")


def eegmat(_):
    with tempfile.TemporaryDirectory() as folder:
        for packed in (DATA / "eegmat").glob("*.xz"):
            Path(folder, packed.stem).write_bytes(lzma.decompress(packed.read_bytes()))
        theirs = seconds(lambda: read_and_filter(folder), runs=2)
        people = DATA / "eegmat" / "participants.tsv"
        ours = seconds(
            lambda: ew.dynamics.analyse(folder, people, outcome="n_subtractions", progress=False),
            runs=2,
        )
    row("The whole eegmat table", "MNE, reading and band-filtering", theirs, ours)


def diaries(options):
    file = DATA / "emotions_esm.csv"
    command = [options.rscript, Path(__file__).with_name("lme4.R"), file]
    theirs = float(subprocess.run(command, capture_output=True, text=True, check=True).stdout)
    columns = {"subject": "subject", "time": "beep", "day": "day"}
    ours = seconds(
        lambda: ew.temporal_test(file, "group", n_resamples=1000, progress=False, **columns)
    )
    row("1,000 relabellings of the emotions diaries", "One fit by lme4", theirs, ours)


def main():
    parts = {part.__name__: part for part in (synchronization, eegmat, diaries)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=list(parts))
    parser.add_argument("--rscript", default="Rscript")
    options = parser.parse_args()
    for name in options.cases:
        parts[name](options)


if __name__ == "__main__":
    main()
