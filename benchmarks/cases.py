"""What everything.py times, and beside which baseline."""

import shutil
import subprocess
import sys
import warnings
from collections.abc import Callable
from functools import cache, partial
from types import SimpleNamespace
from typing import NamedTuple

import inputs
import numpy as np
import pandas as pd
from everything import seconds
from inputs import Shape, file_of, ratings, scores, symptoms, with_columns

import edgewise as ew

SURVEY, SHORT, OMICS, WIDE = Shape(1100, 22), Shape(520, 9), Shape(90, 130), Shape(1400, 140)
DIARIES, EEG, FILE = Shape(84, 7), Shape(40, 12), Shape(2600, 65)
RELABELLINGS = 999
QUIET = {"rng": 1, "progress": False}
BEEPS = {"subject": "subject", "time": "beep", "day": "day"}


class Case(NamedTuple):
    name: str
    usual: Shape
    #: From a shape and a folder for files, makes the call to time. That call can be pickled.
    job: Callable
    peer: str = ""
    #: From the same, gives the peer's seconds, or None.
    baseline: Callable | None = None
    #: What is made tenfold. A result does not grow with the rows, and a file has no edges.
    growing: tuple[str, ...] = ("rows", "edges")


def timed(job):
    """As a baseline."""

    def baseline(shape, folder):
        with warnings.catch_warnings(action="ignore"):
            return seconds(job(shape, folder))

    return baseline


@cache
def _r_permutation(make, estimator, shape):
    import against_r

    case = against_r.Case(None, estimator, 0.25 if estimator in ("ising", "mixed") else 0.5, 1)
    return against_r.time_r(case, make(shape), SimpleNamespace(rscript="Rscript", r_seconds=1))


def r_loop(make, estimator, relabellings):
    if not shutil.which("Rscript"):
        return "", None
    return "R loop", lambda shape, _: relabellings * _r_permutation(make, estimator, shape)


def test_of(function, make, **options):
    return lambda shape, _: partial(function, make(shape), "group", **QUIET, **options)


def groups_of(table):
    return [part.drop(columns="group").to_numpy(float) for _, part in table.groupby("group")]


def planning(shape, _):
    first = inputs.population(shape.nodes)
    options = {"n": shape.rows // 2, "n_datasets": 40}
    return partial(ew.power, first, first.scale_strongest(0), **options, **QUIET)


def analysing(shape, folder):
    return partial(ew.dynamics.analyse, *inputs.recordings(shape, folder), outcome="score", **QUIET)


def methods():
    import dynamics
    import edge_tests

    def on_groups(function, make, *arguments):
        return timed(lambda shape, _: partial(function, groups_of(make(shape)), *arguments))

    def alone(function, **options):
        return lambda shape, _: partial(function, ratings(shape), exclude=["group"], **options)

    some_draws = on_groups(edge_tests.numpy_loop, ratings, 100)  # of 1,999
    filtering = timed(
        lambda *given: partial(dynamics.read_and_filter, inputs.recordings(*given)[0])
    )
    return [
        Case(
            "`permutation_test`",
            SURVEY,
            test_of(ew.permutation_test, ratings),
            *r_loop(ratings, "glasso", 4999),
        ),
        Case(
            "`likelihood_ratio_test`",
            WIDE,
            test_of(ew.likelihood_ratio_test, scores),
            "`cov` and `inv`",
            on_groups(edge_tests.inverses, scores),
        ),
        Case(
            "`bootstrap_test`",
            SURVEY,
            test_of(ew.bootstrap_test, ratings),
            "NumPy loop",
            lambda *given: 19.99 * some_draws(*given),
        ),
        Case(
            "`debiased_test`",
            OMICS,
            test_of(ew.debiased_test, scores),
            "One pass of `Lasso`",
            on_groups(edge_tests.nodewise_lasso, scores),
        ),
        Case("`bayes_test`", SHORT, test_of(ew.bayes_test, symptoms)),
        Case("`temporal_test`", DIARIES, test_of(ew.temporal_test, inputs.diaries, **BEEPS)),
        Case("`dynamics.analyse`", EEG, analysing, "MNE's reading and filters", filtering),
        Case("`power`, 40 data sets", SHORT, planning),
        Case("`stability`", SURVEY, alone(ew.stability, **QUIET)),
        Case("`estimate`", SURVEY, alone(ew.estimate)),
    ]


def squared_correlations(rows):
    return np.corrcoef(rows, rowvar=False) ** 2


def relabelling(name, make=ratings, loop=(ratings, "glasso"), **options):
    job = test_of(ew.permutation_test, make, n_resamples=RELABELLINGS, **options)
    return Case(name, SURVEY, job, *(r_loop(*loop, RELABELLINGS) if loop else ()))


def estimators():
    glasso = {
        kind: ew.Glasso(correlation=kind) for kind in ("spearman", "normal_scores", "polychoric")
    }
    return [
        relabelling("`Glasso`"),
        relabelling("`Glasso`, Spearman", estimator=glasso["spearman"]),
        relabelling("`Glasso`, normal scores", estimator=glasso["normal_scores"]),
        relabelling(
            "`Glasso`, polychoric", loop=(ratings, "polychoric"), estimator=glasso["polychoric"]
        ),
        relabelling("`Ising`", symptoms, (symptoms, "ising")),
        relabelling("`Mixed`", loop=(ratings, "mixed"), estimator="mixed"),
        relabelling("`PartialCorrelation`", loop=None, estimator="partial_correlation"),
        relabelling("`Correlation`", loop=None, estimator="correlation"),
        relabelling("Your own function", loop=None, estimator=squared_correlations),
    ]


def measuring(shape, folder):
    communities = {node: j % 3 for j, node in enumerate(ratings(shape).columns[1:])}
    return relabelling("", measures="all", communities=communities).job(shape, folder)


def designs():
    pairs = with_columns(id=lambda i: i // 2, group=lambda i: i % 2)
    waves = with_columns(id=lambda i: i // 2, wave=lambda i: i % 2, group=lambda i: i // 2 % 2)
    wards = with_columns(ward=lambda i: i // 10, group=lambda i: i // 10 % 2)
    covariates = with_columns(age=lambda i: 18 + i * 7 % 53, site=lambda i: i % 2)
    return [
        relabelling("`classic=True`", classic=True),
        relabelling("Every measure")._replace(job=measuring),
        relabelling("Four groups", with_columns(group=lambda i: i % 4)),
        relabelling("`pair=`", pairs, pair="id"),
        relabelling("`pair=` and `wave=`", waves, pair="id", wave="wave"),
        relabelling("`cluster=`", wards, cluster="ward"),
        relabelling("`strata=`", with_columns(site=lambda i: i % 6), strata="site"),
        relabelling("`covariates=`", covariates, covariates=["age", "site"]),
        relabelling("`subsamples=10`", subsamples=10),
        relabelling("Pairwise, 3% missing", inputs.with_gaps, missing="pairwise"),
        relabelling("Imputed, 3% missing", inputs.with_gaps, missing="impute"),
    ]


def readers():
    import pyreadstat
    import rdata
    from python_calamine import CalamineWorkbook

    def cells(path):
        return CalamineWorkbook.from_path(path).get_sheet_by_index(0).to_python()

    def reading(read, suffix):
        return lambda shape, folder: partial(read, file_of(scores, shape, folder, suffix))

    return [
        Case(
            f"`read`, .{suffix}",
            FILE,
            reading(ew.read, suffix),
            peer,
            timed(reading(read, suffix)),
            ("rows", "columns"),
        )
        for suffix, peer, read in [
            ("csv", "pandas", pd.read_csv),
            ("xlsx", "calamine", cells),
            ("sav", "pyreadstat", pyreadstat.read_sav),
            ("dta", "pyreadstat", pyreadstat.read_dta),
            ("xpt", "pyreadstat", pyreadstat.read_xport),
            ("rds", "rdata", rdata.read_rds),
            ("parquet", "pandas", pd.read_parquet),
        ]
    ]


# The results that are drawn and written
SOURCES = {
    "permutation": (
        SURVEY,
        test_of(ew.permutation_test, ratings, n_resamples=199, measures=["strength"]),
    ),
    "lrt": (WIDE, test_of(ew.likelihood_ratio_test, scores)),
    "bootstrap": (SURVEY, test_of(ew.bootstrap_test, ratings, n_resamples=199, stability=True)),
    "bayes": (SHORT, test_of(ew.bayes_test, symptoms, check_scales=())),
    "temporal": (DIARIES, test_of(ew.temporal_test, inputs.diaries, n_resamples=199, **BEEPS)),
    "dynamics": (EEG, analysing),
    "power": (
        SHORT,
        lambda shape, _: partial(planning(shape, _), n=[100, 200, 400], n_datasets=10),
    ),
}
FIGURES = {
    "permutation": ["networks", "differences", "weights", "nodes", "null", "matrix"],
    "bootstrap": ["stability"],
    "bayes": ["evidence", "bayes_factors", "traces"],
    "dynamics": ["errors", "series"],
    "power": ["power"],
}


@cache
def result_of(source, shape, folder):
    return SOURCES[source][1](shape, folder)()


def output(name, source, job, peer="", baseline=None):
    """`job` and `baseline` make a call from a result and a folder."""

    def on_result(make):
        return lambda shape, folder: make(result_of(source, shape, folder), folder)

    peers = (peer, timed(on_result(baseline))) if baseline else ("", None)
    return Case(name, SOURCES[source][0], on_result(job), *peers, ("edges",))


def writing(method, name, *arguments):
    return lambda result, folder: partial(getattr(result, method), *arguments, folder / name)


def figures():
    drawings = [
        output(f"Figure `{kind}`", source, writing("plot", "figure.pdf", kind))
        for source, kinds in FIGURES.items()
        for kind in kinds
    ]
    return drawings + [
        output(f"Report, {source}", source, writing("report", "report.html")) for source in SOURCES
    ]


def exports():
    import networkx as nx

    def edges_by(method, name, **options):
        return lambda result, folder: partial(
            getattr(result.edges, method), folder / name, **options
        )

    def graphml(result, folder):
        graph = partial(nx.from_pandas_edgelist, result.edges, "node_a", "node_b", True)
        return lambda: nx.write_graphml_xml(graph(), folder / "plain.graphml")

    def loading(result, folder):
        result.save(path := folder / f"{len(result.edges)}.edgewise")
        return partial(ew.load, path)

    return [
        output("`print`", "lrt", lambda result, _: partial(str, result)),
        output("`save`", "lrt", writing("save", "result.edgewise")),
        output("`load`", "lrt", loading),
        output("`to_json`", "lrt", lambda result, _: result.to_json),
        output(
            "`to_csv`",
            "lrt",
            writing("to_csv", "tables"),
            "pandas",
            edges_by("to_csv", "plain.csv"),
        ),
        output(
            "`to_excel`",
            "lrt",
            writing("to_excel", "tables.xlsx"),
            "pandas",
            edges_by("to_excel", "plain.xlsx"),
        ),
        output(
            "`to_graphml`", "lrt", writing("to_graphml", "networks.graphml"), "NetworkX", graphml
        ),
    ]


def command(words, usual, files, growing=("edges",)):
    def job(shape, folder):
        own = [*words.split(), *files(shape, folder)]
        line = [sys.executable, "-m", "edgewise", *map(str, own)]
        return partial(subprocess.run, line, check=True, capture_output=True, cwd=folder)

    return Case(f"`edgewise {words}`", usual, job, growing=growing)


def commands():
    def table(make, *flags):
        return lambda *given: [file_of(make, *given), "--seed=1", *flags]

    def grouped(make, *flags):
        return table(make, "--group=group", *flags)

    def recorded(shape, folder):
        files, people = inputs.recordings(shape, folder)
        return [files, "--participants", people, "--outcome=score"]

    def saved(shape, folder):
        result_of("permutation", shape, folder).save(path := folder / f"{shape.nodes}.edgewise")
        return [path, "--report=report.html"]

    beeps = [f"--{role}={column}" for role, column in BEEPS.items()]
    return [
        command("compare", SURVEY, grouped(ratings), ("rows", "edges")),
        command("compare --method lrt", WIDE, grouped(scores), ("rows", "edges")),
        command("compare --method lrt --out out", WIDE, grouped(scores)),
        command("compare --method bootstrap", SURVEY, grouped(ratings)),
        command("compare --method debiased", OMICS, grouped(scores)),
        command("compare --method bayes", SHORT, grouped(symptoms)),
        command("compare --method temporal", DIARIES, grouped(inputs.diaries, *beeps)),
        command("dynamics", EEG, recorded),
        command("power --datasets 40 --n 260", SHORT, grouped(scores)),
        command("stability", SURVEY, table(ratings, "--exclude=group")),
        command("report", SURVEY, saved),
    ]


def everything():
    parts = methods, estimators, designs, readers, figures, exports, commands
    return [(part.__name__, case) for part in parts for case in part()]
