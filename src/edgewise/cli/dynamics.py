"""The command that reads EEG recordings."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import edgewise as ew
from edgewise.cli import flags
from edgewise.cli import parameters as p
from edgewise.cli.cluster import call_of
from edgewise.cli.running import Run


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
    encoding: p.Encoding = None,
    sheet: p.Sheet = None,
    resamples: p.Resamples = None,
    seed: p.Seed = None,
    jobs: p.Jobs = None,
    scheduler: p.Scheduler = None,
    checkpoint: p.Checkpoint = None,
    progress: p.Shown = None,
) -> Run:
    """Predict outcomes from the dynamics of EEG networks, or compare groups on them."""
    options = flags.options_for("dynamics.analyse", locals())
    inputs = [*recordings, *filter(None, [participants])]
    return Run(call_of(ew.dynamics.analyse, recordings, **options), inputs)
