"""Every method, estimator, design, reader, figure, report, export and command, at four sizes.

    python benchmarks/everything.py [TEXT ...]

A text chooses the cases that have it in their name, or a part: methods, estimators, designs,
readers, figures, exports or commands. Needs the `test` extra, and for the R loop an Rscript on the
PATH with qgraph and glmnet.

The small input has a quarter of the usual rows and a third of the nodes. Estimators and designs
get 999 relabellings. A library call's time leaves out imports and loading compiled code; a
command's includes them. Peak memory is that of the whole process, which has run nothing larger.
"""

import os
import resource
import statistics
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import forkserver, get_context
from pathlib import Path
from tempfile import TemporaryDirectory

COLUMNS = ["Small", "Usual", "Ten times the rows", "Ten times the edges or columns"]


def shapes(case):
    """For each column; None where the case does not grow that way."""
    usual = case.usual
    nodes = 10 * usual.nodes if "columns" in case.growing else round(10**0.5 * usual.nodes) - 1
    return [
        usual._replace(rows=usual.rows // 4, nodes=max(usual.nodes // 3, 5)),
        usual,
        usual._replace(rows=10 * usual.rows) if "rows" in case.growing else None,
        usual._replace(nodes=nodes),
    ]


def seconds(job):
    """The median of three runs, for a short job."""
    times = []
    while len(times) < 3 and sum(times) < 0.3:
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return statistics.median_low(times)


def measure(job):
    """Seconds, and peak memory in MB."""
    taken = seconds(job)
    whose = resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN
    peak = max(resource.getrusage(who).ru_maxrss for who in whose)
    return taken, peak / (1024**2 if sys.platform == "darwin" else 1024)


def in_fresh_process(warm_up, jobs):
    """The jobs rise in size, so each one's peak is the process's so far."""
    with ProcessPoolExecutor(1, get_context("forkserver")) as pool:
        pool.submit(warm_up).result()
        return [pool.submit(measure, job).result() for job in jobs]


def cell(ours, peak, theirs):
    words = f"{ours:.{3 if ours < 0.1 else 2}f} s, {peak:,.0f} MB"
    if theirs is None:
        return words
    ratio = max(theirs / ours, ours / theirs)
    return f"{words}, {ratio:.{int(ratio < 10)}f}x {'faster' if ours < theirs else 'slower'}"


def row(case, folder):
    sizes = [shape for shape in shapes(case) if shape]
    jobs = [case.job(shape, folder) for shape in sizes]
    # More rows and more edges need a process each, as either may have the higher peak.
    batches = [jobs[:3], jobs[3:]] if len(jobs) > 3 else [jobs]
    found = [figures for batch in batches for figures in in_fresh_process(jobs[0], batch)]
    if case.baseline:
        case.baseline(sizes[0], folder)  # its imports
    cells = {
        shape: cell(*figures, case.baseline and case.baseline(shape, folder))
        for shape, figures in zip(sizes, found, strict=True)
    }
    usual = f"{case.usual.rows:,} x {case.usual.nodes}"
    return [case.name, usual, case.peer, *(cells.get(shape, "") for shape in shapes(case))]


def main():
    with TemporaryDirectory() as folder:
        if os.environ.pop("PYTHONDONTWRITEBYTECODE", None):  # an installed copy has its bytecode
            os.environ["PYTHONPYCACHEPREFIX"] = folder
            sys.exit(subprocess.call([sys.executable, *sys.argv]))
        forkserver.ensure_running()  # while this process is small: a child inherits its peak
        import cases

        print("| Case | Usual rows x nodes | Baseline |", " | ".join(COLUMNS), "|")
        print("|" + " --- |" * (3 + len(COLUMNS)))
        for part, case in cases.everything():
            if any(text == part or text in case.name for text in sys.argv[1:] or [""]):
                print("|", " | ".join(row(case, Path(folder))), "|", flush=True)


if __name__ == "__main__":
    main()
