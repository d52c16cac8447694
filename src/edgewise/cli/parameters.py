"""The flags that several commands share. None leaves an option to the library's default."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option


def several(metavar: str, help: str) -> Any:
    return Option(metavar=metavar, help=help, show_default=False)


def column(help: str) -> Any:
    return several("COLUMN", help)


def bayes(help: str, default: object) -> Any:
    return Option(help=f"For bayes. {help}  [default: {default}]", show_default=False)


def _name(help: str) -> Any:
    return Option(metavar="NAME", help=help)


Items = list[str] | None

Layer = Annotated[Items, several("NAME=FILE", "An omics layer, either way round. Repeat for each.")]
Samples = Annotated[
    Path | None,
    Option(metavar="FILE", help="With --layer: each sample's id, group and covariates."),
]
Variables = Annotated[Items, several("A,B,C", "The columns that become nodes; in layers, LAYER/A.")]
Exclude = Annotated[Items, several("A,B,C", "Columns to ignore.")]
Types = Annotated[
    Items,
    several(
        "A=TYPE,...", "binary, ordinal, nominal, count, continuous or, for bayes, blume_capel."
    ),
]
Cutoff = Annotated[Items, several("X|A=X,...", "Make nodes binary: 1 from this score up.")]
Cluster = Annotated[str | None, column("Resample these clusters as wholes.")]
Covariates = Annotated[Items, several("A,B", "Adjust for these columns.")]
Estimator = Annotated[
    str | None,
    _name(
        "auto, glasso, ising, mixed, partial_correlation or correlation.  [default: auto; for lrt "
        "and bootstrap, partial_correlation]"
    ),
]
Gamma = Annotated[float | None, Option(help="EBIC's gamma.  [default: glasso 0.5, else 0.25]")]
Rule = Annotated[str | None, Option(metavar="and|or", help="For ising and mixed.  [default: and]")]
Correlation = Annotated[str | None, _name("pearson, spearman, normal_scores or polychoric.")]
Classic = Annotated[
    bool | None,
    Option("--classic", help="Run the method as published; for debiased, the quick chi-square."),
]
Edges = Annotated[Items, several("A:B,...", "Test only these edges, or cross_layer.")]
Between = Annotated[Items, several("A,B", "Test only the edges between two layers or communities.")]
Measures = Annotated[
    Items,
    several(
        "A,B",
        "Also: strength, expected_influence, closeness, betweenness (each also as bridge_...), "
        "predictability, global_expected_influence, path_length, clustering, density, or all.",
    ),
]
Nodes = Annotated[Items, several("A,B", "Only these nodes' measures.")]
Communities = Annotated[Items, several("A=NAME,...", "Each node's community.")]
Interval = Annotated[str | None, _name("Of a bootstrap: wald, percentile or bca.  [default: wald]")]
Scale = Annotated[str | None, _name("Of a bootstrap: raw or fisher.  [default: raw]")]
Alpha = Annotated[
    float | None, Option(help="The level of decisions and intervals.  [default: 0.05]")
]
Missing = Annotated[
    str | None, Option(metavar="RULE", help="listwise, pairwise or impute.  [default: listwise]")
]
MissingCodes = Annotated[Items, several("X,Y", "Values that mean no answer.")]
Encoding = Annotated[str | None, _name("If not UTF-8, UTF-16 or cp1252.")]
Sheet = Annotated[
    str | None, several("NAME|N", "Which sheet of a workbook, or data frame of an R file.")
]
Resamples = Annotated[
    int | None,
    Option(metavar="N", help="Draws.  [default: 4999; bootstrap 1999, debiased 199]"),
]
Seed = Annotated[int | None, Option(metavar="N", help="Repeats a run exactly.")]
Jobs = Annotated[int | None, Option(metavar="N", help="Threads.  [default: all cores]")]
Scheduler = Annotated[
    str | None, several("ADDRESS", "Run on this Dask cluster, such as tcp://127.0.0.1:8786.")
]
Checkpoint = Annotated[
    Path | None, several("FOLDER", "Keep finished work here; the same command then resumes.")
]
Shown = Annotated[
    bool | None,
    Option("--progress/--no-progress", help="Show the time left.  [default: in a terminal]"),
]
Groups = Annotated[Items, several("A,B", "The groups; differences are B minus A.")]
Correction = Annotated[
    str | None,
    Option(
        metavar="NAME",
        help="max, holm, bonferroni, hochberg, hommel, bh, by, local_fdr or none.  "
        "[default: max; for lrt, bootstrap and debiased, bh]",
    ),
]
