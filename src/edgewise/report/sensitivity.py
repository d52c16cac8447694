"""What the test could have detected, in plain words."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from edgewise.errors import joined
from edgewise.methods.cautions import CANNOT_ANSWER
from edgewise.results import text
from edgewise.results.result import Result

_PENALISED = ("glasso", "ising", "mixed")


def is_unanswerable(result: Result) -> bool:
    return result.summary[0].startswith(CANNOT_ANSWER)


def paragraphs(result: Result) -> Iterator[str]:
    edges, settings = result.edges, result.settings
    if is_unanswerable(result):
        yield "Nothing: these groups overlap too little to be compared."
    elif "largest_plausible" in edges:
        yield from _plausible(edges)
    elif "detectable" in edges and edges["detectable"].isna().all():
        yield (
            "No edge could have been significant on its own, however large its difference. The "
            "usual cause is too few draws (`n_resamples=`) or people for the correction of so many "
            "edges."
            if settings.get("weighted", True)
            else "No edge could have been significant on its own: unweighted edges differ by 1 at "
            "most, and here chance alone often gives that."
        )
    elif "detectable" in edges:
        yield _threshold(edges, settings)
        yield _meaning(settings)
    elif "pvalue" in edges:
        yield (
            "No figure can be given: the weights depend on the variables' units, and the test "
            "compared them after rescaling each group."
        )


def _typically(sizes: "pd.Series[float]") -> str:
    low, middle, high = (text.weight(size) for size in sizes.quantile([0, 0.5, 1]))
    return middle if low == high else f"{middle} (the median; {low} to {high} by edge)"


def _threshold(edges: pd.DataFrame, settings: dict[str, Any]) -> str:
    known = edges[edges["detectable"].notna()]
    if by := [column for column in ("network", "band") if column in edges]:
        parts = known.groupby(by[0], sort=False)["detectable"]
        sizes = joined([f"{_typically(own)} in the {name} network" for name, own in parts], 30)
    else:
        sizes = _typically(known["detectable"])
    what = "change in an edge" if settings.get("waves") else "weight of an edge"
    scale = ", on Fisher's scale" * (settings.get("scale") == "fisher")
    if edges.filter(regex="^weight_").shape[1] > (4 if settings.get("waves") else 2):
        return (
            f"A gap of about {sizes}{scale} between the highest and the lowest group's estimated "
            f"{what} was enough to be significant as the only finding. Less can do, depending on "
            "which groups differ."
        )
    return (
        f"To be significant as the only finding, the estimated {what} had to differ between the "
        f"groups by about {sizes}{scale}."
    )


def _meaning(settings: dict[str, Any]) -> str:
    estimator = settings.get("estimator", {}).get("name")
    odds = "A true difference of that size is found about half the time (less with few people)"
    if estimator == "function" or not settings.get("weighted", True):
        odds = "How large a true difference that takes depends on the estimator"
    elif estimator in _PENALISED:
        odds = (
            "A penalty shrinks estimates, so a true difference of that size is found half the time "
            "at best, and seldom if one group lacks the edge"
        )
    return (
        f"{odds}. Smaller ones are mostly missed, so an edge that is not significant may still "
        "differ."
    )


def _plausible(edges: pd.DataFrame) -> Iterator[str]:
    yield "A Bayesian comparison has no fixed threshold. Its intervals say what is not ruled out."
    for verdict, name in [("same", "called the same"), ("undecided", "left undecided")]:
        if len(sizes := edges.loc[edges["verdict"] == verdict, "largest_plausible"].dropna()):
            yield f"Edges {name} may still differ by up to {_typically(sizes)}."
