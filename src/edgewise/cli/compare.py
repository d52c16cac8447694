"""The commands that read tables of people or samples."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import edgewise as ew
from edgewise.cli import flags
from edgewise.cli import parameters as p
from edgewise.cli.cluster import call_of
from edgewise.cli.running import Run
from edgewise.errors import require_choice


def compare(
    files: Annotated[
        list[Path] | None,
        Argument(help="A CSV, Excel, SPSS or other file, or one for each group."),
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
    sheet: p.Sheet = None,
    resamples: p.Resamples = None,
    subsamples: Annotated[
        int | None, Option(metavar="N", help="Repeat N times with groups of equal size.")
    ] = None,
    seed: p.Seed = None,
    jobs: p.Jobs = None,
    scheduler: p.Scheduler = None,
    checkpoint: p.Checkpoint = None,
    progress: p.Shown = None,
) -> Run:
    """Compare groups' networks."""
    require_choice("method", method, list(flags.METHODS))
    return _on_tables(flags.METHODS[method], locals())


def stability(
    files: Annotated[list[Path] | None, Argument(help="A data file, as for compare.")] = None,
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
    sheet: p.Sheet = None,
    resamples: p.Resamples = None,
    seed: p.Seed = None,
    jobs: p.Jobs = None,
    scheduler: p.Scheduler = None,
    checkpoint: p.Checkpoint = None,
    progress: p.Shown = None,
) -> Run:
    """Bootstrap one network: intervals for its edges and nodes, and case-dropping stability."""
    return _on_tables("stability", locals())


def _on_tables(function: str, given: dict[str, Any]) -> Run:
    data, inputs = flags.data_from(
        given["files"], given["layer"], given["samples"], given.get("sizes")
    )
    return Run(call_of(getattr(ew, function), data, **flags.options_for(function, given)), inputs)
