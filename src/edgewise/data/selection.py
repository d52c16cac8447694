"""The options that say which columns and cells count."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from edgewise.data.features import spelled
from edgewise.errors import require_choice

MOST_NODES = 1000
MOST_FEATURES = 10_000  # for the tests that fit each network in closed form or node by node


@dataclass(frozen=True)
class Selection:
    variables: Iterable[Hashable] | None = None
    exclude: Iterable[Hashable] | None = None
    types: Mapping[Any, str] | None = None
    missing: str = "listwise"
    missing_codes: Iterable[object] | float | None = None
    encoding: str | None = None
    cutoff: float | Mapping[Any, float] | None = None
    #: Whether unordered text becomes a node without being named, as the estimator can use it.
    categories: bool = False
    most_nodes: int = MOST_NODES
    #: What "impute" does in this method, for the note.
    imputation: str = "the correlations are estimated by expectation-maximisation (EM)"
    #: A workbook's sheet or an R file's data frame, by name or by number from 1.
    sheet: str | int | None = None

    def __post_init__(self) -> None:
        require_choice("missing", self.missing, ["listwise", "pairwise", "impute"])
        # These are read more than once, which would empty an iterator.
        for option in ("variables", "exclude", "missing_codes"):
            if getattr(self, option) is not None:
                object.__setattr__(self, option, as_list(getattr(self, option)))

    def named(self) -> list[Hashable] | None:
        """The columns asked for by name and not excluded; None if the choice is left to us."""
        if self.variables is None:
            return None
        excluded = set(map(spelled, as_list(self.exclude)))
        return [name for name in as_list(self.variables) if spelled(name) not in excluded]

    def adding(self, names: list[Hashable]) -> "Selection":
        return (
            self if self.variables is None else replace(self, variables=[*self.variables, *names])
        )

    def settings(self) -> dict[str, Any]:
        return {
            "exclude": as_list(self.exclude),
            "missing": self.missing,
            "missing_codes": as_list(self.missing_codes),
            "encoding": self.encoding,
            "sheet": self.sheet,
            "cutoff": {str(node): cut for node, cut in self.cutoff.items()}
            if isinstance(self.cutoff, Mapping)
            else self.cutoff,
        }


def as_list(option: Any) -> list[Any]:
    """An option that takes several values, also when it was given one or none."""
    if isinstance(option, str) or not isinstance(option, Iterable):
        return [] if option is None else [option]
    return list(option)
