"""Parquet files."""

import pandas as pd

from edgewise.data.files.source import Source


def read_parquet(source: Source) -> pd.DataFrame:
    from pyarrow.parquet import ParquetFile

    with source.read_as("a Parquet file"), ParquetFile(source.path) as file:
        source.require_few_cells(file.metadata.num_rows, file.metadata.num_columns)
        table: pd.DataFrame = file.read(use_pandas_metadata=True).to_pandas(date_as_object=False)
    return table
