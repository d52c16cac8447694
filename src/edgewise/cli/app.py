"""The commands. Heavy imports wait until one runs, so that --help is quick."""

import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

import edgewise as ew
from edgewise.cli import flags
from edgewise.errors import require_choice

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

AsJson = Annotated[bool, Option("--json", help="Print the result as JSON.")]
Out = Annotated[
    Path | None, Option(metavar="FOLDER", help="Also write the summary and tables here.")
]
Shown = Annotated[
    bool | None,
    Option("--progress/--no-progress", help="Show the time left.  [default: in a terminal]"),
]


def _list(metavar: str, help: str) -> Any:
    return Option(metavar=metavar, help=help, show_default=False)


def _column(help: str) -> Any:
    return _list("COLUMN", help)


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
    files: Annotated[list[Path], Argument(help="One CSV file, or one for each group.")],
    group: Annotated[str | None, _column("The column with each row's group.")] = None,
    groups: Annotated[
        list[str] | None, _list("A,B", "The groups; differences are B minus A.")
    ] = None,
    variables: Annotated[list[str] | None, _list("A,B,C", "The columns that become nodes.")] = None,
    exclude: Annotated[list[str] | None, _list("A,B,C", "Columns to ignore.")] = None,
    types: Annotated[
        list[str] | None, _list("A=TYPE,...", "binary, ordinal, nominal, count or continuous.")
    ] = None,
    cutoff: Annotated[
        list[str] | None, _list("X|A=X,...", "Make nodes binary: 1 from this score up.")
    ] = None,
    pair: Annotated[str | None, _column("The id that matches a person's rows.")] = None,
    wave: Annotated[str | None, _column("With --pair: compare the groups' changes.")] = None,
    waves: Annotated[list[str] | None, _list("A,B", "The two waves, the earlier first.")] = None,
    cluster: Annotated[str | None, _column("Relabel these clusters together.")] = None,
    strata: Annotated[list[str] | None, _list("A,B", "Relabel within these columns.")] = None,
    covariates: Annotated[list[str] | None, _list("A,B", "Adjust for these columns.")] = None,
    method: Annotated[str, Option(metavar="NAME", help="The test.")] = "permutation",
    estimator: Annotated[
        str,
        Option(
            metavar="NAME", help="auto, glasso, ising, mixed, partial_correlation or correlation."
        ),
    ] = "auto",
    gamma: Annotated[
        float | None, Option(help="EBIC's gamma.  [default: glasso 0.5, else 0.25]")
    ] = None,
    rule: Annotated[
        str | None, Option(metavar="and|or", help="For ising and mixed.  [default: and]")
    ] = None,
    correlation: Annotated[
        str | None,
        Option(metavar="NAME", help="pearson, spearman, normal_scores or polychoric."),
    ] = None,
    weighted: Annotated[
        bool, Option("--weighted/--unweighted", help="Unweighted, every edge counts as 1.")
    ] = True,
    classic: Annotated[
        bool, Option("--classic", help="Run the test exactly as published.")
    ] = False,
    edges: Annotated[list[str] | None, _list("A:B,...", "Test only these edges.")] = None,
    measures: Annotated[
        list[str] | None,
        _list(
            "A,B",
            "Also test: strength, expected_influence, closeness, betweenness (each also as "
            "bridge_...), predictability, global_expected_influence, path_length, clustering, "
            "density, or all.",
        ),
    ] = None,
    nodes: Annotated[list[str] | None, _list("A,B", "Test only these nodes' measures.")] = None,
    communities: Annotated[
        list[str] | None, _list("A=NAME,...", "Each node's community, for bridge measures.")
    ] = None,
    correction: Annotated[
        str,
        Option(
            metavar="NAME",
            help="max, holm, bonferroni, hochberg, hommel, bh, by, local_fdr or none.",
        ),
    ] = "max",
    alpha: Annotated[float, Option(help="The level of the decisions.")] = 0.05,
    missing: Annotated[
        str, Option(metavar="RULE", help="listwise, pairwise or impute.")
    ] = "listwise",
    missing_codes: Annotated[list[str] | None, _list("X,Y", "Values that mean no answer.")] = None,
    encoding: Annotated[
        str | None, Option(metavar="NAME", help="If not UTF-8, UTF-16 or cp1252.")
    ] = None,
    resamples: Annotated[int, Option(metavar="N", help="How many relabellings.")] = 4999,
    subsamples: Annotated[
        int, Option(metavar="N", help="Repeat N times with groups of equal size.")
    ] = 0,
    seed: Annotated[int | None, Option(metavar="N", help="Repeats a run exactly.")] = None,
    jobs: Annotated[int | None, Option(metavar="N", help="Threads.  [default: all cores]")] = None,
    progress: Shown = None,
    as_json: AsJson = False,
    out: Out = None,
) -> None:
    """Compare groups' networks."""
    with _as_command():
        require_choice("method", method, ["permutation"])
        _run(
            flags.data_from(files),
            inputs=files,
            as_json=as_json,
            out=out,
            group=group,
            groups=flags.items(groups),
            variables=flags.items(variables),
            exclude=flags.items(exclude),
            types=dict(flags.pairs(types, "types", "=", "age=continuous")),
            cutoff=flags.cutoff_from(cutoff),
            pair=pair,
            wave=wave,
            waves=flags.items(waves),
            cluster=cluster,
            strata=flags.items(strata),
            covariates=flags.items(covariates),
            estimator=flags.estimator_from(
                estimator, gamma=gamma, rule=rule, correlation=correlation
            ),
            weighted=weighted,
            classic=classic,
            edges="all"
            if edges in (None, ["all"])
            else flags.pairs(edges, "edges", ":", "sleep:worry"),
            measures=flags.items(measures),
            nodes=flags.items(nodes),
            communities=flags.communities_from(communities),
            correction=correction,
            alpha=alpha,
            missing=missing,
            missing_codes=flags.items(missing_codes),
            encoding=encoding,
            n_resamples=resamples,
            subsamples=subsamples,
            rng=seed,
            n_jobs=jobs,
            progress=progress,
        )


@app.command()
def demo(progress: Shown = None, as_json: AsJson = False, out: Out = None) -> None:
    """Compare two simulated groups, to see what a result looks like."""
    from edgewise.cli.demo import INTRODUCTION, simulated_survey
    from edgewise.results.text import paragraph

    with _as_command():
        print(paragraph(INTRODUCTION), end="\n\n", file=sys.stderr if as_json else None, flush=True)
        survey = simulated_survey()
        _run(survey, inputs=[], as_json=as_json, out=out, group="group", rng=1, progress=progress)


def _run(data: Any, *, inputs: list[Path], as_json: bool, out: Path | None, **options: Any) -> None:
    from edgewise.kernels.compiling import announcing_compiles
    from edgewise.results.folder import prepare_folder, write_folder

    if out is not None:
        prepare_folder(out, inputs)
    with announcing_compiles():
        result = ew.permutation_test(data, **options)
    result = replace(result, notes=tuple(map(flags.in_flags, result.notes)))
    # Neither a closed pipe nor a full disk may lose the other copy of the result.
    try:
        if out is not None:
            write_folder(result, out)
    finally:
        print(result.to_json() if as_json else result)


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
