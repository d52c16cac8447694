"""How the page heads, explains and writes the columns of a result's tables."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from edgewise.results import text


def _as_written(name: Any) -> str:
    return text.cell(name, ", ")


def _words(name: Any) -> str:
    return str(name).replace("_", " ")


def _share(value: float) -> str:
    return f"{value:.1%}"


def _count(value: float) -> str:
    return f"{value:,.0f}"


def _signed(value: float) -> str:
    return text.weight(value, "+")


def _pvalue(value: float) -> str:
    return text.pvalue(value) if value else "< 1e-300"


class Column(NamedTuple):
    heading: str
    meaning: str = ""
    #: None leaves it to the column's type.
    write: Callable[[Any], str] | None = None
    #: The others wait behind "All columns".
    main: bool = True

    @property
    def is_name(self) -> bool:
        return self.write is _as_written


def _name(heading: str) -> Column:
    return Column(heading, write=_as_written)


def _further(heading: str, meaning: str = "", write: Callable[[Any], str] | None = None) -> Column:
    return Column(heading, meaning, write, main=False)


_SEED = "how much it varies with the seed"
_COLUMNS = {
    "group": _name("Group"),
    "group_a": _name("First group"),
    "group_b": _name("Second group"),
    "wave": _name("Wave"),
    "node": _name("Node"),
    "node_a": _name("Node A"),
    "node_b": _name("Node B"),
    "network": Column("Network", "a temporal edge runs from A to B at the next beep"),
    "test": Column("Test", write=_words),
    "measure": Column("Measure", write=_words),
    "n": Column("n", write=_count),
    "n_second": Column("n, second group", write=_count),
    "n_datasets": Column("Simulated studies"),
    "sd": Column("SD"),
    "floor": Column("Floor", "the share of answers at the lowest value of any group", _share),
    "gaps": Column("Gaps", "missing values, also in rows that were left out", _count),
    "edge_count": Column("Edges", "weights that are not zero"),
    "global_strength": Column(
        "Global strength",
        "the sum of the absolute weights; it varies with n even in equal networks",
    ),
    "difference": Column("Difference", write=_signed),
    "low": Column("Low", "with High, the interval of each row taken alone"),
    "high": Column("High"),
    "draws_low": Column("Draws, low", "the draws' range, which is no confidence interval"),
    "draws_high": Column("Draws, high"),
    "selection": Column("Present in", "the share of draws in which it is not zero", _share),
    "pvalue": Column("p", write=_pvalue),
    "pvalue_adjusted": Column("Corrected p", "allows for the number of tests", _pvalue),
    "finding": Column("Finding"),
    "detectable": Column("Detectable", "the difference that a lone finding needs"),
    "inclusion": Column("Inclusion", "the probability that it differs"),
    "bayes_factor": Column("Bayes factor", "the evidence for a difference over none", text.factor),
    "largest_plausible": _further("Largest plausible", "the far end of the interval"),
    "prior": Column("Prior mean"),
    "mse": Column("Error", "leave-one-out mean square of the standardised outcome"),
    "baseline": Column("Baseline", "the error from predicting the others' mean"),
    "reason": Column("Why not estimable"),
    "power": Column("Power", "the share of simulated studies that reject", _share),
    "target": Column("Target power", write=_share),
    "dropped": Column("Cases dropped", write=_share),
    "share_above": Column("Correlate 0.7", "the share of subsamples that do", _share),
    "subsample_share": Column("Subsamples", "the share of equal-sized ones that reject", _share),
    "as_tested": _further("As tested", "on the scale of the relabellings"),
    "se": _further("SE", "standard error"),
    "df": _further("df"),
    "pvalue_mcse": _further("Error of p", _SEED),
    "pvalue_adjusted_mcse": _further("Error of corrected p"),
    "inclusion_mcse": _further("Error of inclusion", _SEED),
    "pvalue_equivalence": _further("p of equivalence", write=_pvalue),
    "pvalue_equivalence_adjusted": _further("Corrected p of equivalence", write=_pvalue),
    "expected_difference": _further("Expected difference", "from unequal floors alone", _signed),
    "sign_stability": _further("Sign stability", "the share of draws with its sign", _share),
    "common": _further("Common weight", "if the groups are equal"),
    "rhat": _further("R-hat", "1 if the chains agree"),
    "ess": _further("Effective draws", write=_count),
}
_ALSO_MAIN = ("band", "mode", "feature", "parameter", "outcome", "weight", "value")
_OF_EACH_GROUP = ("weight", "value", "change")
_SUFFIXED = (*_OF_EACH_GROUP, "draws_low", "draws_high", "se", "low", "high", "selection")


def column(name: str, cells: Mapping[str, str], narrow: bool) -> Column:
    """`cells` spells out the endings that stand for networks. A `narrow` table shows all."""
    if name in _COLUMNS:
        return _COLUMNS[name]
    for start in (*_SUFFIXED, "bayes_factor", "verdict"):
        if (ending := name.removeprefix(f"{start}_")) != name:
            like = _COLUMNS.get(start, Column(start.capitalize()))
            heading = f"{like.heading}: {cells.get(ending, ending)}"
            return Column(heading, "", like.write, start in _OF_EACH_GROUP)
    heading = _words(name)
    return Column(heading[:1].upper() + heading[1:], main=narrow or name in _ALSO_MAIN)
