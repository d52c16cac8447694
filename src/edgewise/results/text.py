"""Numbers, paragraphs and tables as plain text."""

import io
import textwrap
from collections.abc import Hashable, Iterable, Mapping, Sequence
from html import escape
from typing import Any

from edgewise.data.features import Feature

WIDTH = 96


def pvalue(value: float) -> str:
    """Enough digits that no p-value reads as zero."""
    if value < 1e-6:
        return f"{value:.0e}"
    return f"{value:.3f}" if value >= 0.001 else f"{value:.6f}".rstrip("0")


def factor(value: float) -> str:
    """A Bayes factor. The far tails rest on rare draws, so they get no digits."""
    if not 1e-4 <= value <= 1e4:
        return "over 10,000" if value > 1 else "under 0.0001"
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def weight(value: float, sign: str = "") -> str:
    if abs(value) < 1e-14:
        return "0"
    return f"{value:{sign}.3f}" if 0.001 <= abs(value) < 1e6 else f"{value:{sign}.1g}"


def cell(name: Hashable, between: str = " at ") -> str:
    """A network's label: its group, or its group and wave."""
    return between.join(map(str, name)) if isinstance(name, tuple) else str(name)


def node(row: Mapping[Any, Any], end: str = "") -> str:
    name = row[f"node{end}"]
    return str(Feature(row[f"layer{end}"], name) if f"layer{end}" in row else name)


def edge(row: Mapping[Any, Any], directed: bool = False) -> str:
    link = "->" if directed or row.get("network") == "temporal" else "--"
    return f"{node(row, '_a')} {link} {node(row, '_b')}" + (
        f" ({row['band']})" if "band" in row else ""
    )


def paragraph(text: str, bullet: str = "") -> str:
    return textwrap.fill(
        text,
        WIDTH,
        initial_indent=bullet,
        subsequent_indent=" " * len(bullet),
        break_on_hyphens=False,
    )


def notes_section(notes: Sequence[str]) -> list[str]:
    return ["\n".join(["Notes", *(paragraph(note, "- ") for note in notes)])] if notes else []


def table(
    headers: Sequence[str], rows: Iterable[Sequence[str]], words: Sequence[int] = (0,)
) -> str:
    """Columns are set to the right, apart from those at the positions `words`."""
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    grid = Table(box=None, pad_edge=False)
    for position, header in enumerate(headers):
        grid.add_column(
            Text(header), justify="left" if position in words else "right", overflow="fold"
        )
    for row in rows:
        grid.add_row(*map(Text, row))
    output = io.StringIO()
    Console(file=output, width=WIDTH + 24, color_system=None, force_jupyter=False).print(grid)
    return "\n".join(f"  {line}".rstrip() for line in output.getvalue().splitlines())


class Printable:
    """Shows `str(self)` at a prompt and in a notebook."""

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        return f"<pre>{escape(str(self))}</pre>"
