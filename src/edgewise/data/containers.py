"""AnnData and MuData, as objects or files, taken apart into tables."""

import os
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from edgewise.errors import InputError, as_path, extra

_LIBRARIES = {".h5ad": "anndata", ".h5mu": "mudata"}
_MOST_CELLS = 500_000_000  # a sparse matrix is made dense


def _is_file(data: Any) -> bool:
    return isinstance(data, str | os.PathLike) and Path(data).suffix.lower() in _LIBRARIES


def is_container(data: Any) -> bool:
    return _is_file(data) or any(
        kind.__name__ in ("AnnData", "MuData") for kind in type(data).mro()
    )


def split(data: Any) -> tuple[Mapping[str, Any], pd.DataFrame | None]:
    """The layers, and any sheet of their own."""
    data = _loaded(data)
    if not hasattr(data, "mod"):
        return {"X": data}, None
    return dict(data.mod), _merged([data.obs, *(layer.obs for layer in data.mod.values())])


def opened(layers: Mapping[str, Any], samples: Any) -> tuple[dict[str, Any], Any]:
    """The AnnData among `layers`, as tables; and `samples` or, without those, their `obs`."""
    found, sheets = {}, []
    for name in (name for name, layer in layers.items() if is_container(layer)):
        data = _loaded(layers[name])
        if hasattr(data, "mod"):
            raise InputError(f"Layer {name!r} is a MuData. Pass that alone, in place of layers.")
        if data.X is None or data.n_obs * data.n_vars > _MOST_CELLS:
            raise InputError(
                f"Layer {name!r} needs a matrix X of at most {_MOST_CELLS:,} values. Put the "
                "features to test there."
            )
        found[name] = (data.to_memory() if data.isbacked else data).to_df()
        sheets.append(data.obs)
    return found, _merged(sheets) if samples is None and sheets else samples


def _merged(sheets: list[pd.DataFrame]) -> pd.DataFrame:
    """Every sample and column once; the first sheet that has a value gives it."""
    merged = sheets[0]
    for sheet in sheets[1:]:
        if merged.index.has_duplicates or sheet.index.has_duplicates:
            break  # which the join refuses by name
        merged = merged.reindex(merged.index.union(sheet.index, sort=False))
        for name, column in sheet.reindex(merged.index).items():
            if name not in merged:
                merged[name] = column
            elif merged[name].isna().any():
                merged[name] = merged[name].astype(object).where(merged[name].notna(), column)
    return merged if merged.shape[1] else merged.assign(sample_id=merged.index)


def _loaded(data: Any) -> Any:
    if not _is_file(data):
        return data
    file = as_path(data)
    suffix = file.suffix.lower()
    library = extra(_LIBRARIES[suffix], "omics")
    try:
        with warnings.catch_warnings(action="ignore"):  # about their own future defaults
            return getattr(library, f"read_{suffix[1:]}")(file)
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"Cannot read {file}: {error}") from None
