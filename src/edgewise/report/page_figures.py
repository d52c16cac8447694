"""A result's figures, as they stand in the page."""

import io
import re
from base64 import b64encode
from dataclasses import dataclass
from xml.etree import ElementTree

from matplotlib.figure import Figure

from edgewise.report import figures
from edgewise.results.result import Result

_EDGE = re.compile(r"edge-\d+-(\d+)")
_MOST_BYTES = 1_000_000  # of a drawing without edges to point at; beyond that, pixels open faster
_ENLARGED = 1.35  # from a journal's small print to the page's
_CAPTIONS = {
    "power": ("Power", "How often each test finds the difference, by the size of the study."),
    "evidence": ("Evidence", "Which edges differ, which are the same, and which are undecided."),
    "errors": ("Errors of prediction", "For each band and kind of edge. Lower is better."),
    "networks": ("Networks", "Thicker lines are stronger edges."),
    "differences": ("Differences in edges", "The further from zero, the larger the difference."),
    "bayes_factors": ("Bayes factors", "Each edge's evidence against the size of its difference."),
    "weights": ("Edge weights", "Each row is an edge."),
    "nodes": ("Node measures", "Each row is a node."),
    "null": ("What chance gives", "Each statistic when the groups are relabelled at random."),
    "matrix": ("Weights as a matrix", "Each cell is an edge."),
    "series": ("Graphs over time", "The series that the features are made from."),
    "stability": ("Stability", "How well the estimates hold up as cases are dropped."),
    "traces": ("Chains", "A check that the sampler has settled."),
}


@dataclass(frozen=True)
class Drawing:
    title: str
    caption: str
    width: int  # in points
    #: Either markup, which an XML writer has escaped, or a PNG in base 64.
    svg: str
    png: str
    #: The rows of `result.edges` that can be pointed at.
    edges: set[int]


def drawn(result: Result) -> list[Drawing]:
    return [_drawing(figures.plot(result, kind), kind) for kind in figures.kinds(result)]


def _drawing(figure: Figure, kind: str) -> Drawing:
    title, caption = _CAPTIONS[kind]
    figures.save(figure, lines := io.BytesIO(), "svg")
    svg, edges = _inline(lines.getvalue(), kind)
    width = round(_ENLARGED * 72 * figure.get_figwidth())
    if len(svg) > _MOST_BYTES and not edges:
        figure.savefig(pixels := io.BytesIO(), format="png", dpi=240, metadata={"Software": None})
        return Drawing(title, caption, width, "", b64encode(pixels.getvalue()).decode(), edges)
    return Drawing(title, caption, width, svg, "", edges)


def _inline(svg: bytes, prefix: str) -> tuple[str, set[int]]:
    """Without namespaces or metadata, and with ids that no other figure of the page has."""
    root, edges = ElementTree.fromstring(svg), set()
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
        element.attrib = {name.rpartition("}")[2]: value for name, value in element.items()}
        if edge := _EDGE.fullmatch(element.get("id", "")):
            element.set("data-edge", edge[1])
            edges.add(int(edge[1]))
        for name, value in element.items():
            if name == "id":
                element.set(name, f"{prefix}-{value}")
            elif name == "href" and value.startswith("#"):
                element.set(name, f"#{prefix}-{value[1:]}")
            else:
                element.set(name, value.replace("url(#", f"url(#{prefix}-"))
    for metadata in root.findall("metadata"):
        root.remove(metadata)
    return ElementTree.tostring(root, "unicode"), edges
