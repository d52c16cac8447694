"""From `measures`, `nodes`, `communities` and `statistic` to what gets computed."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from edgewise.data.features import Feature, spelled
from edgewise.data.selection import as_list
from edgewise.data.tables import find_columns
from edgewise.data.text import fold
from edgewise.errors import InputError, listed, suggestion
from edgewise.estimators.base import Floats
from edgewise.measures.chosen import Measures, UserFunction
from edgewise.measures.graph import NETWORK_MEASURES, NODE_MEASURES

Function: TypeAlias = Callable[..., Any]
MeasuresOption: TypeAlias = (
    str | Function | Iterable[str | Function] | Mapping[str, Function] | None
)
StatisticOption: TypeAlias = Function | Iterable[Function] | Mapping[str, Function] | None

_ALWAYS = ("overall", "structure", "global_strength")
_BUILT_IN = [*NODE_MEASURES, *NETWORK_MEASURES]


@dataclass(frozen=True)
class Wanted:
    """Checked as far as can be without networks to call a user's functions on."""

    measures: list[str | UserFunction]
    statistics: list[UserFunction]
    all_nodes: list[Hashable]
    nodes: list[Hashable] | None
    communities: dict[Hashable, Hashable] | None

    def resolved(self, networks: Floats) -> Measures:
        """Given the observed `networks` (network, node, node)."""
        of_nodes: list[str | UserFunction] = []
        of_networks: list[str | UserFunction] = []
        p = len(self.all_nodes)
        for measure in self.measures:
            by_node = measure in NODE_MEASURES
            if isinstance(measure, UserFunction):
                shapes = {measure.checked(network).shape for network in networks}
                if shapes not in ({()}, {(p,)}):
                    raise measure.refusal(f"returned an array of shape {max(shapes)}")
                by_node = shapes == {(p,)}
            (of_nodes if by_node else of_networks).append(measure)
        if self.nodes is not None and not of_nodes:
            raise InputError("`nodes=` needs a node measure, such as `measures=['strength']`.")
        chosen = [self.nodes is None or node in self.nodes for node in self.all_nodes]
        return Measures(of_networks, of_nodes, np.flatnonzero(chosen), self._community_codes())

    def _community_codes(self) -> NDArray[np.intp] | None:
        if self.communities is None:
            return None
        return np.unique([fold(name) for name in self.communities.values()], return_inverse=True)[1]

    def settings(self) -> dict[str, Any]:
        return {
            "measures": [m if isinstance(m, str) else m.name for m in self.measures],
            "nodes": self.nodes and [str(n) if isinstance(n, Feature) else n for n in self.nodes],
            "statistic": [function.name for function in self.statistics],
        }


def wanted_measures(
    measures: MeasuresOption,
    nodes: Iterable[Hashable] | None,
    communities: Any,
    statistic: StatisticOption,
    all_nodes: list[Hashable],
) -> Wanted:
    by_node = communities_of(communities, all_nodes)
    chosen: dict[str | UserFunction, None] = {}
    for measure in _named(measures, "measures"):
        if measure == "all":
            chosen |= dict.fromkeys(m for m in _BUILT_IN if by_node or not m.startswith("bridge"))
        elif measure not in _ALWAYS:
            chosen[_known(measure) if isinstance(measure, str) else measure] = None
    bridges = [m for m in chosen if isinstance(m, str) and m.startswith("bridge")]
    if bridges and len(set(map(fold, (by_node or {}).values()))) < 2:
        raise InputError(
            f"{listed(bridges)} cannot be measured without `communities=`, which must put the "
            "nodes in at least two."
        )
    statistics = [f for f in _named(statistic, "statistic") if isinstance(f, UserFunction)]
    names = [m.name for m in [*chosen, *statistics] if isinstance(m, UserFunction)]
    if taken := [n for n in names if names.count(n) > 1 or n in (*_ALWAYS, *_BUILT_IN)]:
        raise InputError(
            f"The name {taken[0]!r} is taken. Give your functions names of their own, in a mapping "
            "from name to function."
        )
    some = None if nodes is None else find_columns(as_list(nodes), all_nodes, "nodes")
    if some == []:
        raise InputError("`nodes=` is empty. Leave it out to test every node.")
    return Wanted(list(chosen), statistics, all_nodes, some, by_node)


def _named(option: Any, keyword: str) -> list[str | UserFunction]:
    pairs = option.items() if isinstance(option, Mapping) else ((None, f) for f in as_list(option))
    found: list[str | UserFunction] = []
    for name, given in pairs:
        if callable(given):
            own = getattr(given, "__name__", type(given).__name__).replace("<lambda>", "custom")
            found.append(UserFunction(own if name is None else str(name), given))
        elif isinstance(given, str) and keyword == "measures":
            found.append(given)
        else:
            allowed = "names of measures, or functions" if keyword == "measures" else "functions"
            raise InputError(f"`{keyword}=` takes {allowed}; got {given!r:.60}.")
    return found


def _known(name: str) -> str:
    folded = fold(name).replace("-", "_").replace(" ", "_")
    if folded not in _BUILT_IN:
        raise InputError(f"There is no measure {name!r}. {suggestion(name, _BUILT_IN, 20)}")
    return folded


def communities_of(given: Any, nodes: Sequence[Hashable]) -> dict[Hashable, Hashable] | None:
    """Each node's community, from that mapping or from one of each community's nodes."""
    if given is None:
        return None
    if not hasattr(given, "items"):
        raise InputError(
            "`communities=` must map each node to its community, as in `{'sleep': 'body'}`, or "
            "each community to a list of nodes."
        )
    bare = {node: node.name if isinstance(node, Feature) else node for node in nodes}
    known = {*map(fold, nodes), *map(fold, bare.values())}
    pairs = [(spelled(node), community) for node, community in given.items()]
    inverted = [(spelled(n), name) for name, members in given.items() for n in as_list(members)]
    if sum(fold(node) in known for node, _ in inverted) > sum(fold(n) in known for n, _ in pairs):
        pairs = inverted
    by_text: dict[str, Hashable] = {}
    for node, community in pairs:
        if by_text.setdefault(str(node), community) != community and community == community:
            raise InputError(f"`communities=` puts {str(node)!r} in more than one community.")
    by_folded = {fold(node): community for node, community in by_text.items()}
    found = {
        node: by_text.get(str(node), by_folded.get(fold(node), by_folded.get(fold(name))))
        for node, name in bare.items()
    }
    if left_out := [node for node, c in found.items() if fold(c) in ("none", "nan", "<na>", "")]:
        raise InputError(f"`communities=` must cover every node, and lacks {listed(left_out)}.")
    return found
