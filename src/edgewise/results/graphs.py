"""Networks and results as NetworkX graphs and GraphML."""

import re
from collections.abc import Hashable, Iterator
from itertools import compress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from edgewise.data.features import spelled
from edgewise.errors import InputError, require_choice
from edgewise.results import files
from edgewise.results.network import Network
from edgewise.results.result import Result

if TYPE_CHECKING:
    import networkx as nx

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def _is_graphml(file: Path) -> bool:
    with file.open("rb") as opened:
        return file.suffix == ".graphml" or b"<graphml" in opened.read(100)


GRAPHML = files.Kind("a GraphML file", is_ours=_is_graphml)


def of_network(network: Network) -> "nx.Graph[Any]":
    import networkx as nx

    graph: nx.Graph[Any] = nx.DiGraph() if network.directed else nx.Graph()
    graph.graph |= {"n": network.n, "estimator": network.estimator, **network.measures}
    graph.add_nodes_from(_nodes(network))
    graph.add_nodes_from(zip(network.nodes.index, _records(network.nodes), strict=False))
    edges = network.edges
    graph.add_edges_from(_edges(edges[edges["weight"] != 0]))
    return graph


def of_result(result: Result, network: str | None) -> "nx.Graph[Any]":
    import networkx as nx

    edges, several = _edge_table(result, network)
    directed = "directed" in edges and bool(edges["directed"].any())
    kinds: Any = [[nx.Graph, nx.DiGraph], [nx.MultiGraph, nx.MultiDiGraph]]
    graph: nx.Graph[Any] = kinds[several][directed]()
    graph.graph["method"] = result.settings["method"]
    graph.add_nodes_from(_nodes(next(iter(result.networks.values()))))
    graph.add_nodes_from(_node_values(result.nodes))
    graph.add_edges_from(_edges(edges[_is_edge(edges, result.settings.get("alpha", 0))], several))
    return graph


def _edge_table(result: Result, network: str | None) -> tuple[pd.DataFrame, bool]:
    """The rows of one network or all, and whether they are of several."""
    edges = result.edges
    if edges.empty:  # recordings without groups have a network for each band, and no tests
        bands = [own.edges.assign(band=str(band)) for band, own in result.networks.items()]
        edges = pd.concat(bands, ignore_index=True)
    column = next((name for name in ("network", "band") if name in edges), None)
    if column == "network":
        edges = edges.assign(directed=edges["network"] == "temporal")
    if network is None:
        return edges, column is not None
    if column is None:
        raise InputError(
            "`network=` chooses among a diary's networks or the bands of recordings. For one "
            "group's network, use result.networks[group]."
        )
    require_choice("network", network, list(edges[column].unique()))
    return edges[edges[column] == network], False


def _is_edge(pairs: pd.DataFrame, alpha: float) -> "pd.Series[bool]":
    """A pair with no weight in any network is no edge, unless its test found something."""
    present = (pairs.filter(regex="^weight(_|$)") != 0).any(axis=1)
    return present | (pairs["pvalue_adjusted"] <= alpha) if "pvalue_adjusted" in pairs else present


def _nodes(network: Network) -> Iterator[tuple[Hashable, dict[str, Any]]]:
    nodes: pd.Index[Any] = network.weights.columns
    for node in nodes:
        layered = nodes.nlevels > 1
        yield node, {"label": str(node[1]), "layer": node[0]} if layered else {"label": str(node)}


def _node_values(nodes: pd.DataFrame) -> Iterator[tuple[Hashable, dict[str, Any]]]:
    """The columns of a measure's rows get its name in front, as in `strength_pvalue`."""
    if nodes.empty:
        return
    parts = nodes.groupby("measure", sort=False) if "measure" in nodes else [(None, nodes)]
    for measure, table in parts:
        values = table.drop(columns=["layer", "node", "measure"], errors="ignore")
        named = values if measure is None else values.add_prefix(f"{measure!s}_")
        yield from zip(_ends(table, ""), _records(named), strict=True)


def _ends(table: pd.DataFrame, end: str) -> list[Any]:
    names = table[f"node{end}"].tolist()
    return list(zip(table[f"layer{end}"], names, strict=True)) if f"layer{end}" in table else names


def _edges(table: pd.DataFrame, keyed: bool = False) -> Iterator[Any]:
    """Keys become GraphML's ids, which must differ throughout the graph."""
    values = table.drop(columns=["node_a", "node_b", "layer_a", "layer_b"], errors="ignore")
    keys = [table.index.tolist()] * keyed
    return zip(_ends(table, "_a"), _ends(table, "_b"), *keys, _records(values), strict=True)


def _records(table: pd.DataFrame) -> Iterator[dict[Any, Any]]:
    """Each row, without its empty cells."""
    for row, filled in zip(table.to_dict("records"), table.notna().to_numpy(), strict=False):
        yield dict(compress(row.items(), filled.tolist()))


def write(graph: "nx.Graph[Any]", path: files.PathLike) -> None:
    import networkx as nx

    ids = {node: _xml(spelled(node)) for node in graph}
    if len(set(ids.values())) < len(ids):  # such as 1 and "1", which must not become one node
        ids = {node: f"n{position}" for position, node in enumerate(graph)}
    graph = nx.relabel_nodes(graph, ids)
    owners = [(graph.graph,), *graph.nodes(data=True), *graph.edges(data=True)]
    for *_, attributes in owners:
        cleaned = {_xml(str(name)): _xml(value) for name, value in attributes.items()}
        attributes.clear()
        attributes.update(cleaned)
    with files.replacing(path, GRAPHML) as staged, staged.open("wb") as file:
        nx.write_graphml_lxml(graph, file)  # which streams; the plain writer takes 8 kB an edge


def _xml(value: Any) -> Any:
    return value if isinstance(value, int | float) else _NOT_IN_XML.sub("\ufffd", str(value))
