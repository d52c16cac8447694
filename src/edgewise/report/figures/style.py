"""The look that all figures share. Every length is in points."""

import io
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import matplotlib.style
from matplotlib import font_manager, patheffects
from matplotlib.backend_bases import RendererBase
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.text import Text

INCH = 72
FONT = 7.0
INK, GREY = "#1A1A1A", "#767676"
POSITIVE, NEGATIVE = "#0072B2", "#D55E00"
HIGHER, LOWER = "#762A83", "#2E9B57"
# Okabe and Ito's colours, which stay apart under the common kinds of colour blindness.
_COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#000000")
_MARKERS = "osD^vPX<"
_LINES = ("-", "--", "-.", ":")
# Each glyph comes from the first of these that has it.
_FAMILIES = (
    *("Arial", "Liberation Sans", "DejaVu Sans"),
    *("Microsoft YaHei", "Yu Gothic", "Malgun Gothic", "Nirmala UI", "Leelawadee UI"),
    *("Arial Unicode MS", "Hiragino Sans", "PingFang SC", "Apple SD Gothic Neo"),
    *("Noto Sans CJK SC", "Noto Sans CJK JP", "WenQuanYi Zen Hei", "Droid Sans Fallback"),
    *("Noto Sans Devanagari", "Noto Sans Bengali", "Noto Sans Tamil", "Noto Sans Thai"),
)
_SETTINGS = {
    "font.size": FONT,
    "font.sans-serif": ["Arial", "Helvetica", "DejaVu Sans"],  # for an SVG on another computer
    "text.parse_math": False,
    "text.color": INK,
    "text.hinting": "no_hinting",  # so that text is as wide in a PNG as in a PDF
    "axes.titlesize": FONT + 1,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": "#EBEBEB",
    "grid.linewidth": 0.5,
    "lines.linewidth": 1.1,
    "lines.markersize": 3.5,
    "legend.frameon": False,
    "figure.labelsize": FONT,
    "pdf.fonttype": 42,
    "ps.fonttype": 42,
    "svg.fonttype": "none",
    "svg.hashsalt": "edgewise",
    "savefig.dpi": 600,
    **{f"{axis}tick.major.width": 0.6 for axis in "xy"},
    **{f"{axis}tick.major.size": 2.5 for axis in "xy"},
}
_LOCK = threading.RLock()


@cache
def _installed_families() -> list[str]:
    installed = set(font_manager.get_font_names())
    return [family for family in _FAMILIES if family in installed]


@contextmanager
def styled() -> Iterator[None]:
    """Matplotlib's settings are global, so threads take turns, and the user's come back after."""
    own = _SETTINGS | {"font.family": [*_installed_families(), "sans-serif"]}
    with _LOCK, matplotlib.style.context(["default", own]):
        yield


def _beyond_truetype(figure: Figure) -> list[Text]:
    """Texts in a fallback font, which a PDF needs as outlines.

    Many such fonts are not TrueType. Matplotlib embeds them as if they were, and some viewers then
    show nothing.
    """
    covered = font_manager.get_font(font_manager.findfont("DejaVu Sans")).get_char_index
    return [
        text
        for text in figure.findobj(Text)
        if not all(covered(ord(letter)) for letter in text.get_text() if letter != "\n")
    ]


class StyledFigure(Figure):
    """Keeps its look whoever draws or saves it, and shows in a notebook without pyplot."""

    def draw(self, renderer: RendererBase) -> None:
        with styled():
            is_pdf = self.canvas.get_default_filetype() == "pdf"
            outlined = _beyond_truetype(self) if is_pdf else []
            for text in outlined:
                text.set_path_effects([patheffects.Normal()])
            try:
                super().draw(renderer)
            finally:
                for text in outlined:
                    text.set_path_effects([])

    def savefig(self, fname: Any, **options: Any) -> None:
        with styled():
            super().savefig(fname, **options)

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        self.savefig(image := io.BytesIO(), format="png", dpi=240)
        return image.getvalue(), {"width": round(120 * self.get_figwidth())}


def series_style(position: int) -> dict[str, Any]:
    """Markers and dashes repeat what colour says, for print in grey."""
    return {
        "color": _COLOURS[position % len(_COLOURS)],
        "marker": _MARKERS[position % len(_MARKERS)],
        "linestyle": _LINES[position % len(_LINES)],
    }


def tint(colour: str, share: float) -> tuple[float, float, float]:
    """Mixed with white."""
    red, green, blue = (1 - share * (1 - part) for part in to_rgb(colour))
    return red, green, blue
