"""The command that plans a study's size."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument

import edgewise as ew
from edgewise.cli import flags
from edgewise.cli import parameters as p
from edgewise.cli.cluster import call_of
from edgewise.cli.running import Run
from edgewise.errors import InputError, require_choice
from edgewise.results.files import saved_in

_OF_MODELS = {"gaussian": (), "ising": ("thresholds",), "ordinal": ("categories",)}


def power(
    files: Annotated[
        list[Path],
        Argument(help="A pilot's data or saved result; with --model, two matrices of weights."),
    ],
    model: Annotated[
        str | None, p.several("NAME", "What the weights are of: gaussian, ising or ordinal.")
    ] = None,
    thresholds: Annotated[
        p.Items, p.several("X|A=X,...", "For ising.  [default: each item at one half]")
    ] = None,
    categories: Annotated[int | None, p.several("N", "For ordinal.  [default: 5]")] = None,
    n: Annotated[
        p.Items, p.several("N,N", "The first group's sizes.  [default: double until --target]")
    ] = None,
    ratio: Annotated[
        float | None, p.several("X", "The second group's size over the first's.  [default: 1]")
    ] = None,
    tests: Annotated[
        p.Items,
        p.several("A,B", "overall, structure, global_strength, edge, lrt.  [default: first three]"),
    ] = None,
    edges: Annotated[p.Items, p.several("A:B,...", "The edges for the tests edge and lrt.")] = None,
    target: Annotated[float | None, p.several("X", "The power to reach.  [default: 0.8]")] = None,
    shrink: Annotated[
        float | None, p.several("X", "The share of the difference to take away.  [default: 0]")
    ] = None,
    estimator: p.Estimator = None,
    gamma: p.Gamma = None,
    rule: p.Rule = None,
    correlation: p.Correlation = None,
    classic: p.Classic = None,
    correction: p.Correction = None,
    alpha: p.Alpha = None,
    group: Annotated[str | None, p.column("The column with each pilot row's group.")] = None,
    groups: p.Groups = None,
    variables: p.Variables = None,
    exclude: p.Exclude = None,
    types: p.Types = None,
    cutoff: p.Cutoff = None,
    missing: p.Missing = None,
    missing_codes: p.MissingCodes = None,
    encoding: p.Encoding = None,
    sheet: p.Sheet = None,
    datasets: Annotated[
        int | None, p.several("N", "Simulated studies at each size.  [default: 200]")
    ] = None,
    resamples: Annotated[
        int | None, p.several("N", "Relabellings of each.  [default: 199]")
    ] = None,
    seed: p.Seed = None,
    jobs: p.Jobs = None,
    scheduler: p.Scheduler = None,
    checkpoint: p.Checkpoint = None,
    progress: p.Shown = None,
) -> Run:
    """Find how many people a comparison needs."""
    given = dict(locals())
    stated = {name: given.pop(name) for name in ("model", "thresholds", "categories")}
    options = flags.options_for("power", given)
    files = [saved_in(file) for file in files]  # so that --out cannot replace the pilot
    return Run(lambda: call_of(ew.power, *_compared(files, **stated), **options)(), files)


def _compared(files: list[Path], model: str | None, **given: Any) -> list[Any]:
    if model is not None:
        require_choice("model", model, list(_OF_MODELS))
    parameters = {name: value for name, value in given.items() if value is not None}
    for other, own in _OF_MODELS.items():
        if other != model and (stray := parameters.keys() & own):
            raise InputError(f"--{stray.pop()} needs --model {other}.")
    if model is None:
        return [flags.data_from(files, None, None, None)[0]]
    if len(files) != 2:
        raise InputError("--model takes two files, each with a matrix of weights.")
    if "thresholds" in parameters:
        parameters["thresholds"] = flags.number_or_pairs(parameters["thresholds"], "thresholds")
    return [getattr(ew.simulate, model.capitalize())(file, **parameters) for file in files]
