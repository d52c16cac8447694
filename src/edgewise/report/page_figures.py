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
_CAPTIONS: dict[str, tuple[str, str]] = {}


@dataclass(frozen=True)
class Drawing:
    title: str
    caption: str
    #: Either markup, which an XML writer has escaped, or a PNG in base 64.
    svg: str
    png: str
    #: The rows of `result.edges` that can be pointed at.
    edges: set[int]


def drawn(result: Result) -> list[Drawing]:
    return [_drawing(figures.plot(result, kind), kind) for kind in figures.kinds(result)]


def _drawing(figure: Figure, kind: str) -> Drawing:
    title, caption = _CAPTIONS.get(kind, (kind.replace("_", " ").capitalize(), ""))
    svg, edges = _inline(_saved(figure, "svg"), kind)
    if len(svg) > _MOST_BYTES and not edges:
        return Drawing(title, caption, "", b64encode(_saved(figure, "png")).decode(), edges)
    return Drawing(title, caption, svg, "", edges)


def _saved(figure: Figure, format: str) -> bytes:
    file = io.BytesIO()
    figures.save(figure, file, format)
    return file.getvalue()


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
