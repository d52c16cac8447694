"""From the `edges` option to the family of edges under test."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from edgewise.data.dataset import Study
from edgewise.data.selection import as_list
from edgewise.data.tables import find_columns
from edgewise.data.text import fold
from edgewise.errors import InputError, suggestion
from edgewise.measures.edges import EdgeIndex
from edgewise.methods.measure_options import communities_of


@dataclass(frozen=True)
class Between:
    """The edges that join two layers or two communities. Name one twice for those within it."""

    first: Hashable
    second: Hashable


EdgesOption: TypeAlias = str | Between | Iterable[Sequence[Hashable]]


class EdgeFamily(NamedTuple):
    edges: EdgeIndex
    settings: dict[str, Any]


def edge_family(edges: EdgesOption, study: Study, communities: Any) -> EdgeFamily:
    by_node = communities_of(communities, study.nodes)
    index, recorded = _chosen(edges, study, by_node)
    named = by_node and {str(node): community for node, community in by_node.items()}
    return EdgeFamily(index, {"edges": recorded, "communities": named})


def _chosen(
    edges: EdgesOption, study: Study, communities: Mapping[Hashable, Hashable] | None
) -> tuple[EdgeIndex, Any]:
    p, layers = len(study.nodes), None
    if study.index.nlevels > 1:
        layers = np.array(study.index.get_level_values(0), object)
    if isinstance(edges, Between):
        kinds = [layers, None if communities is None else np.array([*communities.values()], object)]
        first, second = _members(edges, [kind for kind in kinds if kind is not None])
        chosen, setting = np.outer(first, second), {"between": [edges.first, edges.second]}
        if not np.triu(chosen | chosen.T, 1).any():
            raise InputError(f"{str(edges.first)!r} has one node, and so no edge within it.")
        return EdgeIndex.undirected(chosen), setting
    if isinstance(edges, str) and edges == "all":
        return EdgeIndex.undirected(np.ones((p, p), np.bool_)), edges
    if isinstance(edges, str) and edges == "cross_layer":
        if layers is None or len(set(layers)) < 2:
            raise InputError("`edges='cross_layer'` needs nodes from at least two `Layers`.")
        codes = np.unique(layers, return_inverse=True)[1]
        return EdgeIndex.undirected(codes[:, None] != codes), edges
    index = _named_pairs(edges, study.nodes)
    names = study.plain_nodes
    return index, [[names[a], names[b]] for a, b in zip(index.a, index.b, strict=True)]


def _members(edges: Between, kinds: list[NDArray[Any]]) -> list[NDArray[np.bool_]]:
    if not kinds:
        raise InputError(
            "`Between` joins two layers or communities. Pass `Layers` or `communities=`."
        )
    found = []
    for name in (edges.first, edges.second):
        matches = [np.array([fold(label) == fold(name) for label in kind]) for kind in kinds]
        if not any(match.any() for match in matches):
            known = dict.fromkeys(label for kind in kinds for label in kind)
            raise InputError(
                f"No node is in a layer or community {str(name)!r}. {suggestion(name, known)}"
            )
        found.append(next(match for match in matches if match.any()))
    return found


def _named_pairs(edges: Any, nodes: list[Hashable]) -> EdgeIndex:
    pairs = [as_list(pair) for pair in as_list(edges)]
    if not pairs or any(len(pair) != 2 for pair in pairs):
        raise InputError(
            "`edges=` must be 'all', 'cross_layer', a `Between`, or name pairs, as in "
            f"[('a', 'b')]; got {edges!r:.80}."
        )
    position = {node: j for j, node in enumerate(nodes)}
    chosen = np.zeros((len(nodes), len(nodes)), np.bool_)
    ends = find_columns([name for pair in pairs for name in pair], nodes, "edges")
    for a, b in zip(ends[::2], ends[1::2], strict=True):
        if a == b:
            raise InputError(f"`edges=` pairs {str(a)!r} with itself. An edge joins two nodes.")
        chosen[position[a], position[b]] = True
    return EdgeIndex.undirected(chosen)
