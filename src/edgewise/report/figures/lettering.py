"""Fitting users' names into the room that a figure has for them."""

import re
import textwrap
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import lru_cache

from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

from edgewise.report.figures.style import FONT
from edgewise.results import text

LEADING = 1.25
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
_LONGEST = 300  # characters; no label has room for more
# Also a Chinese or Japanese character, and a part of a name in camelCase.
_WORD = re.compile(r"([\u2e80-\u9fff]|[A-Z]?[a-z]+(?=[A-Z])|[^\W_\u2e80-\u9fff]+)")
_LEFT_OUT = re.compile(r"[\W_]*…[\W_]*")


def plain(name: object) -> str:
    line = " ".join(_UNPRINTABLE.sub(" ", str(name)).split())
    return _cut(line, _LONGEST)


@lru_cache(maxsize=4096)
def _unit_width(line: str) -> float:
    font = FontProperties(size=10)
    return text_to_path.get_text_width_height_descent(line, font, False)[0] / 10 if line else 0


def width_of(label: str, size: float = FONT) -> float:
    return size * max(map(_unit_width, label.split("\n")))


def height_of(label: str, size: float = FONT) -> float:
    return size * LEADING * (1 + label.count("\n"))


def _cut(line: str, length: int) -> str:
    """Cut the middle, as the items of a scale often differ only at the end."""
    tail = length // 3
    return line if len(line) <= length else f"{line[: length - tail - 1]}…{line[-tail:]}"


def word_counts(names: Iterable[str]) -> Counter[str]:
    """How many of the names hold each word."""
    return Counter(word for name in names for word in set(_WORD.findall(name)))


def _without_shared(line: str, length: int, counts: Mapping[str, int]) -> str:
    """Leave out the words that other names have too, the commonest and then the last first."""
    parts, cut = _WORD.split(line), line
    words = sorted(range(1, len(parts), 2), key=lambda k: (counts[parts[k]], k), reverse=True)
    # Numbers stay: they are short, and the items of several scales share them.
    words = [k for k in words if parts[k].isalpha()]
    shared = [k for k in words if counts[parts[k]] > 1]
    if 3 * sum(len(parts[k]) for k in shared) <= len(line):  # only "the" and the like
        return line
    # A name with words of its own needs none of the stem that it shares with a scale's other items.
    has_own_words, in_the_stem = len(shared) < len(words), counts[parts[shared[len(shared) // 2]]]
    for k in shared if has_own_words else shared[:-1]:
        if len(cut) <= length and not (has_own_words and counts[parts[k]] >= in_the_stem):
            break
        parts[k] = "…"
        cut = _LEFT_OUT.sub("…", "".join(parts))
    return cut


def shortened(
    line: str, room: float, size: float = FONT, among: Mapping[str, int] | None = None
) -> str:
    """`among` has the `word_counts` of the names from which this one must be told apart."""
    cut, length = line, len(line)
    while (width := width_of(cut, size)) > room and length > 4:
        length = max(4, min(length - 1, int(length * room / width)))
        cut = _cut(_without_shared(line, length, among) if among else line, length)
    return cut


def wrapped(line: str, room: float, size: float = FONT, most: int = 99) -> str:
    """On at most `most` lines, of which the last may be shortened."""
    lines, length = [line], len(line)
    while (width := width_of("\n".join(lines), size)) > room and length > 4:
        length = max(4, min(length - 1, int(max(map(len, lines)) * room / width)))
        lines = textwrap.wrap(line, length)
    if len(lines) > most:
        lines[most - 1 :] = [shortened(" ".join(lines[most - 1 :]), room, size)]
    return "\n".join(lines)


def heading(name: object) -> str:
    """A test's or a measure's name as a title. One with a user's words in it stays as it is."""
    words = plain(name)
    return words.replace("_", " ").capitalize() if re.fullmatch("[a-z][a-z_ ]*", words) else words


def pvalue(value: float) -> str:
    return f"p = {text.pvalue(value)}"
