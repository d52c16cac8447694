"""The 108 conditions of van Borkulo and colleagues' simulation study of the permutation test.

    python validation/paper_study.py FOLDER [--replications 100] [--default] [--scheduler ADDRESS]

FOLDER keeps the finished data sets, so the same command resumes, and a larger --replications adds
to them. Prints the tables of docs/paper-study.md.
"""

import argparse
import time
from contextlib import nullcontext, suppress
from functools import partial
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import binomtest

import edgewise as ew
from edgewise.measures.edges import EdgeIndex
from edgewise.methods.resources import Resources
from edgewise.resampling.threads import one_blas_thread
from edgewise.simulate.trial import Trial, simulated

NODES, RELABELLINGS, SEED = 36, 99, 2023
DENSITIES, SIZES = (0.05, 0.1, 0.2), (250, 400, 700)
CHANGED_GROUPS = ("equal", "smaller", "larger")
CHANGES = ("none", "smaller", "larger")
TESTS = ("structure", "global_strength", "edge")  # in the order of a trial's decisions
PUBLISHED = {
    "structure": (0.058, 0.55, 0.85),
    "edge": (0.062, 0.83, 0.99),
    "global_strength": (0.058, 0.55, 0.88),
}


class Condition(NamedTuple):
    density: float
    n: int
    ratio: float
    changed_is_larger: bool  # of no consequence if the ratio is 1
    change: str


CONDITIONS = [Condition(*c) for c in product(DENSITIES, SIZES, (1, 1.5), (False, True), CHANGES)]


def original_network(density, rng):
    """Its thresholds keep every item's prevalence at one half, also after a change."""
    upper = np.triu(
        rng.normal(size=(NODES, NODES)) ** 2 * (rng.random((NODES, NODES)) < density), 1
    )
    return ew.simulate.Ising(upper + upper.T)


def changed_networks(original, change, rng):
    """For the tests that each change is meant for."""
    if not (size := CHANGES.index(change)):
        return {TESTS: original}
    return {
        ("structure", "edge"): original.scale_strongest(1 - size / 2),
        ("global_strength",): original.cut_edges(size / 4, rng=rng),
    }


def replicate(classic, item, cancel):
    """One replication of one condition, as a row for each test."""
    replication, number = item
    condition, rng = CONDITIONS[number], np.random.default_rng([SEED, number, replication])
    started, original = time.thread_time(), original_network(condition.density, rng)
    edge, rows = EdgeIndex.undirected(original.matrix == original.matrix.max()), []
    sizes = sorted([condition.n, int(condition.n * condition.ratio)])
    sizes = sizes if condition.changed_is_larger else sizes[::-1]
    changed = CHANGED_GROUPS[(condition.ratio > 1) * (1 + condition.changed_is_larger)]
    for tests, other in changed_networks(original, condition.change, rng).items():
        dataset, seed = simulated([original, other], sizes, rng), int(rng.integers(2**31))
        trial = Trial(ew.Ising(gamma=0), tests, edge, edge, classic, None, 0.05, RELABELLINGS)
        rejected = [None] * len(tests)
        with suppress(ew.InputError):  # two items may be copies of each other
            rejected = trial.relabel(dataset, seed, cancel).rejected.tolist()
        rows += [{"test": t, "rejected": r} for t, r in zip(tests, rejected, strict=True)]
    seconds = (time.thread_time() - started) / len(rows)
    return [condition._asdict() | {"changed": changed, "seconds": seconds} | row for row in rows]


def run(folder, replications, classic, n_jobs=None, client=None):
    """Every condition gets its first data set before any gets a second."""
    resources, rows = Resources(n_jobs, True, client, folder), []
    resources.claim({"study": [NODES, RELABELLINGS, SEED, CONDITIONS], "classic": classic})
    items = list(product(range(replications), range(len(CONDITIONS))))
    with one_blas_thread, resources.runner("Conditions") as runner:
        runner.run(partial(replicate, classic), rows.extend, items)
    return pd.DataFrame(rows)


def rate(rejected):
    known = rejected.dropna().astype(bool)
    low, high = binomtest(int(known.sum()), len(known)).proportion_ci(method="wilson")
    return f"{known.mean():.3f} ({low:.3f} to {high:.3f})"


def print_table(cells):
    print(f"\n| {' | '.join(map(str, [*cells.index.names, *cells.columns]))} |")
    print(f"|{' --- |' * (cells.index.nlevels + cells.shape[1])}")
    for row in cells.reset_index().to_numpy():
        print(f"| {' | '.join(map(str, row))} |")


def print_tables(found):
    found = found.assign(
        test=pd.Categorical(found["test"], list(PUBLISHED)),
        change=pd.Categorical(found["change"], CHANGES),
    )
    cells = found.groupby(["test", "change"], observed=True)["rejected"].agg(rate).to_frame()
    print_table(cells.assign(paper=np.ravel(list(PUBLISHED.values()))))
    for null, part in found.groupby(found["change"] == "none"):
        print("\nNo change" if null else "\nBoth changes")
        for factor in ("n", "density", "changed"):
            rates = part.groupby([factor, "test"], observed=True)["rejected"].agg(rate)
            print_table(rates.unstack())
    print(f"\nDecisions: {len(found):,}; refused as untestable: {found['rejected'].isna().sum()}")
    print(f"Core-hours: {found['seconds'].sum() / 3600:.2f}")


def draw(found, path):
    """The rates, as the paper's Figure 5 lays them out."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7.2, 7), layout="constrained")
    panels = figure.subplots(3, 3, sharex=True, sharey=True)
    colours = dict(zip(DENSITIES, ("#0072B2", "#E69F00", "#000000"), strict=True))
    styles = dict(zip(CHANGED_GROUPS, ("-", "--", ":"), strict=True))
    known = found.dropna().astype({"rejected": float})
    for (test, change, density, changed), part in known.groupby(
        ["test", "change", "density", "changed"]
    ):
        panel = panels[list(PUBLISHED).index(test), CHANGES.index(change)]
        rates = part.groupby("n")["rejected"].mean()
        panel.plot(rates, styles[changed], color=colours[density], marker="o", ms=2.5, lw=1.2)
        panel.set_title(f"{test.replace('_', ' ')}, {change.replace('none', 'no')} change", size=9)
    for panel in panels.flat:
        panel.axhline(0.05, color="0.75", lw=0.8, zorder=0)
        panel.set(xticks=SIZES, ylim=(-0.03, 1.03))
        panel.spines[["top", "right"]].set_visible(False)
    for density, colour in colours.items():
        panel.plot([], color=colour, label=f"density {density}")
    for changed, style in styles.items():
        label = "equal groups" if changed == "equal" else f"change in the {changed} group"
        panel.plot([], style, color="0.4", label=label)
    panels[0, 0].legend(*panel.get_legend_handles_labels(), frameon=False, fontsize=7.5)
    figure.supxlabel("People in the smaller group", size=10)
    figure.supylabel("Share of data sets with p at most 0.05", size=10)
    figure.savefig(path, dpi=130)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("--replications", type=int, default=100)
    parser.add_argument("--default", action="store_true", help="in place of the classic test")
    parser.add_argument("--jobs", type=int)
    parser.add_argument("--scheduler", help="the address of a Dask scheduler")
    parser.add_argument("--figure", help="a PNG, PDF or SVG file")
    options, cluster = parser.parse_args(), nullcontext()
    if options.scheduler:
        from distributed import Client

        cluster = Client(options.scheduler)
    with cluster as client:
        found = run(options.folder, options.replications, not options.default, options.jobs, client)
    print_tables(found)
    if options.figure:
        draw(found, options.figure)


if __name__ == "__main__":
    main()
