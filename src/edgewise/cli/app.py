"""The commands. Heavy imports wait until one runs, so that --help is quick."""

import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from operator import attrgetter
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

import edgewise as ew
from edgewise.cli import flags
from edgewise.cli import parameters as p
from edgewise.errors import require_choice

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"edgewise {ew.__version__}")
        raise typer.Exit


@app.callback()
def main(
    version: Annotated[
        bool, Option("--version", callback=_print_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Do your groups' networks differ, where, and how sure can you be?"""


@app.command()
def compare(
    files: Annotated[
        list[Path] | None, Argument(help="A CSV, h5ad or h5mu file, or a CSV file for each group.")
    ] = None,
    layer: p.Layer = None,
    samples: p.Samples = None,
    sizes: Annotated[
        list[str] | None,
        p.several("N,N", "For lrt: the files are correlation matrices, with these n."),
    ] = None,
    group: Annotated[str | None, p.column("The column with each row's group.")] = None,
    groups: p.Groups = None,
    method: Annotated[
        str,
        Option(metavar="NAME", help="permutation, lrt, bootstrap, debiased, bayes or temporal."),
    ] = "permutation",
    variables: p.Variables = None,
    exclude: p.Exclude = None,
    types: p.Types = None,
    cutoff: p.Cutoff = None,
    pair: Annotated[str | None, p.column("The id that matches a person's rows.")] = None,
    wave: Annotated[str | None, p.column("With --pair: compare the groups' changes.")] = None,
    waves: Annotated[
        list[str] | None, p.several("A,B", "The two waves, the earlier first.")
    ] = None,
    subject: Annotated[str | None, p.column("For temporal: each row's person.")] = None,
    time: Annotated[str | None, p.column("For temporal: each beep's number.")] = None,
    day: Annotated[str | None, p.column("For temporal: no lag crosses a change in this.")] = None,
    cluster: p.Cluster = None,
    strata: Annotated[list[str] | None, p.several("A,B", "Resample within these columns.")] = None,
    covariates: p.Covariates = None,
    estimator: p.Estimator = None,
    gamma: p.Gamma = None,
    rule: p.Rule = None,
    correlation: p.Correlation = None,
    weighted: Annotated[
        bool | None, Option("--weighted/--unweighted", help="Unweighted, every edge counts as 1.")
    ] = None,
    classic: p.Classic = None,
    edges: p.Edges = None,
    between: p.Between = None,
    measures: p.Measures = None,
    nodes: p.Nodes = None,
    communities: p.Communities = None,
    wald: Annotated[bool | None, Option("--wald", help="For lrt: use Wald's test.")] = None,
    interval: p.Interval = None,
    scale: p.Scale = None,
    min_difference: Annotated[
        float | None, Option(metavar="X", help="For bootstrap: the least difference that matters.")
    ] = None,
    min_sign_stability: Annotated[
        float | None,
        Option(
            metavar="X", help="For bootstrap: the share of draws with one sign.  [default: 0.95]"
        ),
    ] = None,
    stability: Annotated[
        bool | None, Option("--stability", help="For bootstrap: add each network's stability.")
    ] = None,
    reference: Annotated[
        list[str] | None,
        p.several("X|A=X,...", "For bayes: the neutral answer of blume_capel nodes."),
    ] = None,
    difference_prior: Annotated[
        str | None,
        Option(
            metavar="NAME[:X,...]",
            help="For bayes: bernoulli[:P], beta_bernoulli[:A,B] or stochastic_block[:A,B,A,B] "
            "(within, then between).  [default: bernoulli:0.5]",
        ),
    ] = None,
    difference_scale: Annotated[float | None, p.bayes("A difference's prior scale.", 1)] = None,
    interaction_scale: Annotated[float | None, p.bayes("An edge's prior scale.", 1)] = None,
    family: Annotated[str | None, p.bayes("The priors' shape: cauchy or normal.", "cauchy")] = None,
    select_differences: Annotated[bool | None, p.bayes("Test the edges.", "yes")] = None,
    select_thresholds: Annotated[bool | None, p.bayes("Test the thresholds.", "no")] = None,
    min_bayes_factor: Annotated[float | None, p.bayes("What a verdict takes.", 10)] = None,
    check_scales: Annotated[
        str | None, p.bayes("Factors on the scale to try, or none.", "0.5,2")
    ] = None,
    chains: Annotated[int | None, p.bayes("How many chains.", 32)] = None,
    max_error: Annotated[float | None, p.bayes("Of an inclusion probability.", 0.01)] = None,
    max_sweeps: Annotated[int | None, p.bayes("The longest run.", 16384)] = None,
    correction: p.Correction = None,
    alpha: p.Alpha = None,
    missing: p.Missing = None,
    missing_codes: p.MissingCodes = None,
    encoding: p.Encoding = None,
    resamples: p.Resamples = None,
    subsamples: Annotated[
        int | None, Option(metavar="N", help="Repeat N times with groups of equal size.")
    ] = None,
    seed: p.Seed = None,
    jobs: p.Jobs = None,
    progress: p.Shown = None,
    as_json: p.AsJson = False,
    out: p.Out = None,
) -> None:
    """Compare groups' networks."""
    with _as_command():
        require_choice("method", method, list(flags.METHODS))
        _run_with_flags(flags.METHODS[method], locals())


@app.command()
def stability(
    files: Annotated[list[Path] | None, Argument(help="A CSV, h5ad or h5mu file.")] = None,
    layer: p.Layer = None,
    samples: p.Samples = None,
    variables: p.Variables = None,
    exclude: p.Exclude = None,
    types: p.Types = None,
    cutoff: p.Cutoff = None,
    cluster: p.Cluster = None,
    covariates: p.Covariates = None,
    estimator: p.Estimator = None,
    gamma: p.Gamma = None,
    rule: p.Rule = None,
    correlation: p.Correlation = None,
    classic: p.Classic = None,
    edges: p.Edges = None,
    between: p.Between = None,
    measures: p.Measures = None,
    nodes: p.Nodes = None,
    communities: p.Communities = None,
    interval: p.Interval = None,
    scale: p.Scale = None,
    alpha: p.Alpha = None,
    missing: p.Missing = None,
    missing_codes: p.MissingCodes = None,
    encoding: p.Encoding = None,
    resamples: p.Resamples = None,
    seed: p.Seed = None,
    jobs: p.Jobs = None,
    progress: p.Shown = None,
    as_json: p.AsJson = False,
    out: p.Out = None,
) -> None:
    """Bootstrap one network: intervals for its edges and nodes, and case-dropping stability."""
    with _as_command():
        _run_with_flags("stability", locals())


@app.command()
def dynamics(
    recordings: Annotated[list[Path], Argument(help="EEG files, their folder, or a BIDS folder.")],
    participants: Annotated[
        Path | None, Option(metavar="FILE", help="Each person's id and outcomes.")
    ] = None,
    outcome: Annotated[list[str] | None, p.several("A,B", "The columns to predict.")] = None,
    group: Annotated[str | None, p.column("Compare the groups in this column.")] = None,
    groups: p.Groups = None,
    task: Annotated[str | None, Option(help="Which task of a BIDS folder.")] = None,
    session: Annotated[str | None, Option(help="Which session of a BIDS folder.")] = None,
    channels: Annotated[list[str] | None, p.several("A,B,C", "Use only these channels.")] = None,
    preprocess: Annotated[
        bool | None, Option(help="Filter, re-reference and resample.  [default: yes]")
    ] = None,
    line_freq: Annotated[
        float | None, Option(metavar="HZ", help="The mains.  [default: the file's, or 50]")
    ] = None,
    ica: Annotated[
        str | None, p.several("auto|ID=N+N,...", "Remove components: by ECG and EOG, or these.")
    ] = None,
    bands: Annotated[
        str | None,
        p.several("NAME[=LOW-HIGH],...", "Of delta, theta, alpha, beta and gamma, or your own."),
    ] = None,
    window: Annotated[
        float | None, Option(metavar="SECONDS", help="Of one graph.  [default: 3]")
    ] = None,
    step: Annotated[
        float | None, Option(metavar="SECONDS", help="Between graphs.  [default: 0.5]")
    ] = None,
    p_ref: Annotated[
        float | None, Option(help="The share of states that recur.  [default: 0.02]")
    ] = None,
    thresholds: Annotated[
        str | None, p.several("X,Y", "Beside weighted edges.  [default: 0,0.2,0.5,0.7]")
    ] = None,
    order: Annotated[int | None, Option(help="Of the VAR.  [default: 1]")] = None,
    ridge: Annotated[
        bool | None, Option("--ridge", help="Ridge regression, not least squares.")
    ] = None,
    correction: p.Correction = None,
    alpha: p.Alpha = None,
    types: p.Types = None,
    missing_codes: p.MissingCodes = None,
    resamples: p.Resamples = None,
    seed: p.Seed = None,
    jobs: p.Jobs = None,
    progress: p.Shown = None,
    as_json: p.AsJson = False,
    out: p.Out = None,
) -> None:
    """Predict outcomes from the dynamics of EEG networks, or compare groups on them."""
    with _as_command():
        options = flags.options_for("dynamics.analyse", locals())
        _run(
            "dynamics.analyse",
            recordings,
            options,
            [*recordings, *filter(None, [participants])],
            as_json,
            out,
        )


@app.command()
def demo(progress: p.Shown = None, as_json: p.AsJson = False, out: p.Out = None) -> None:
    """Compare two simulated groups, to see what a result looks like."""
    from edgewise.cli.demo import INTRODUCTION, simulated_survey
    from edgewise.results.text import paragraph

    with _as_command():
        print(paragraph(INTRODUCTION), end="\n\n", file=sys.stderr if as_json else None, flush=True)
        survey = simulated_survey()
        options = {"group": "group", "rng": 1, "progress": progress}
        _run("permutation_test", survey, options, inputs=[], as_json=as_json, out=out)


def _run_with_flags(function: str, given: dict[str, Any]) -> None:
    data, inputs = flags.data_from(
        given["files"], given["layer"], given["samples"], given.get("sizes")
    )
    _run(function, data, flags.options_for(function, given), inputs, given["as_json"], given["out"])


def _run(
    function: str,
    data: Any,
    options: dict[str, Any],
    inputs: list[Path],
    as_json: bool,
    out: Path | None,
) -> None:
    from edgewise.kernels.compiling import announcing_compiles
    from edgewise.results.folder import prepare_folder, write_folder

    if out is not None:
        prepare_folder(out, inputs)
    with announcing_compiles():
        result = attrgetter(function)(ew)(data, **options)
    summary, notes = (tuple(map(flags.in_flags, part)) for part in (result.summary, result.notes))
    result = replace(result, summary=summary, notes=notes)
    # Neither a closed pipe nor a full disk may lose the other copy of the result.
    try:
        if out is not None:
            write_folder(result, out)
    finally:
        sys.stdout.writelines(result.json_pieces() if as_json else [str(result)])
        print()


@contextmanager
def _as_command() -> Iterator[None]:
    """Bad input ends in one message and status 2; Ctrl-C ends at once."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(
            errors="backslashreplace"
        )  # for names outside the console's code page
    try:
        yield
    except ew.InputError as error:
        print(f"Error: {flags.in_flags(str(error))}", file=sys.stderr)
        raise typer.Exit(2) from None
    except KeyboardInterrupt:
        print("Stopped.", file=sys.stderr, flush=True)
        os._exit(130)  # a normal exit would wait for a thread that is still compiling
