"""Where the electrodes of the 10-20 and 10-10 systems lie, seen from above with the nose up."""

import math
import re
from collections.abc import Sequence

# Tenths of the way from the top of the head to the forehead.
_ROWS = {"fp": 4, "af": 3, "f": 2, "fc": 1, "ft": 1, "c": 0, "t": 0}
_ROWS |= {"cp": -1, "tp": -1, "p": -2, "po": -3, "o": -4, "i": -5}
_OLD_NAMES = {"t3": "t7", "t4": "t8", "t5": "p7", "t6": "p8"}
_NAME = re.compile(f"({'|'.join(_ROWS)})(z|10|[1-9])")
_RING = 4  # the row and the column that run through Fp1, T7 and O1

Place = tuple[float, float]


def places(names: Sequence[str]) -> dict[str, Place] | None:
    """None unless every name is an electrode with a place of its own."""
    found = {name: place for name in names if (place := _place(name.casefold()))}
    return found if len(set(found.values())) == len(names) else None


def _place(name: str) -> Place | None:
    if not (parts := _NAME.fullmatch(_OLD_NAMES.get(name, name))):
        return None
    row, number = _ROWS[parts[1]], int(parts[2].replace("z", "0"))
    outwards = (number + 1) // 2 / (1 if abs(row) >= _RING else _RING)
    reach, outwards = max(1, abs(row) / _RING, outwards), min(outwards, 1)
    angle = math.radians(18 * max(-_RING, min(row, _RING)))
    # A row runs straight from the midline to the ring. Odd numbers are on the left.
    x = (-1) ** number * outwards * reach * math.cos(angle)
    return x, (1 - outwards) * row / _RING + outwards * reach * math.sin(angle)
