"""Raw rows that need not fit in memory: Parquet files, or a Dask DataFrame.

The rows are dealt into pieces by the name of their object, so that each piece can be summarised
alone.
"""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from zlib import crc32

import numpy as np
import pandas as pd
import pyarrow as pa

from qmlib.core.progress import progress
from qmlib.reading.names import as_name, spelling_key
from qmlib.reading.raw_rows import Summary
from qmlib.reading.sources import TEXT_TYPES, arrow_cells, frame_cells, is_parquet, parquet_dataset

PIECE_CELLS = 8_000_000
_FEWEST_PIECES = 3  # fewer would save no memory
_MOST_PIECES = 200  # each is an open file
_HEAD_ROWS = 100_000
_ROW, _PIECE = "qmlib row", "qmlib piece"


def first_rows(source: Any) -> pd.DataFrame | None:
    """Enough cells to find the layout by, if the source is one to read in pieces."""
    if hasattr(source, "map_partitions"):
        return frame_cells(source.partitions[0].compute().head(_HEAD_ROWS))
    if isinstance(source, Path) and is_parquet(source):
        dataset = parquet_dataset(source)
        if dataset.count_rows() * len(dataset.schema) > _FEWEST_PIECES * PIECE_CELLS:
            return arrow_cells(next(_batches(dataset)).slice(0, _HEAD_ROWS))
    return None


def summarise_pieces(
    source: Any, columns: list[str], by: list[str], summarise: Callable[[pd.DataFrame], Summary]
) -> list[Summary]:
    """Summarise these columns, in pieces that each hold the whole of their objects."""
    if isinstance(source, Path):
        return [summarise(cells[columns]) for cells in _parquet_pieces(source, by)]
    import dask
    import dask.dataframe

    def numbered(part: pd.DataFrame, start: int) -> pd.DataFrame:
        cells = frame_cells(part)[columns].reset_index(drop=True)
        pieces = _piece_numbers(cells[by], source.npartitions, _name_hash)
        return cells.assign(**{_ROW: start + np.arange(len(cells)), _PIECE: pieces})

    def summarised(part: pd.DataFrame) -> Summary:
        return summarise(part.set_index(_ROW).sort_index()[columns])

    starts = np.cumsum([0, *source.map_partitions(len).compute()])
    parts = list(map(dask.delayed(numbered), source.to_delayed(), starts))
    pieces = dask.dataframe.from_delayed(parts, verify_meta=False).shuffle(_PIECE)
    return list(dask.compute(*map(dask.delayed(summarised), pieces.to_delayed())))


def _name_hash(cell: object) -> int:
    """Spellings that are read as one name get one hash."""
    return crc32(spelling_key(as_name(cell) or "").encode())


def _piece_numbers(names: pd.DataFrame, count: int, hashed: Callable[[Any], int]) -> np.ndarray:
    """The piece of each row."""
    hashes = np.zeros(len(names), np.int64)
    for _, column in names.items():
        codes, cells = pd.factorize(column)
        hashes = hashes * 31 + np.array([*map(hashed, cells.tolist()), hashed("")])[codes]
    return (hashes % count).astype(np.uint16)


def _batches(dataset: Any) -> Iterator[pa.Table]:
    """The rows in order, a file at a time, so that Arrow does not read far ahead."""
    rows = max(PIECE_CELLS // 4 // len(dataset.schema), 1)
    waiting: list[pa.RecordBatch] = []
    for file in progress(list(dataset.get_fragments()), "Reading files"):
        for batch in file.to_batches(dataset.schema, batch_readahead=0, use_threads=False):
            waiting.append(batch)
            if sum(map(len, waiting)) >= rows:
                yield pa.Table.from_batches(waiting)
                waiting = []
    if waiting:
        yield pa.Table.from_batches(waiting)


def _parquet_pieces(source: Path, by: list[str]) -> Iterator[pd.DataFrame]:
    """Deal the rows into temporary files, and then yield the cells of each."""
    dataset = parquet_dataset(source)
    rows, schema = dataset.count_rows(), dataset.schema
    count = min(rows * len(schema) // PIECE_CELLS + 1, _MOST_PIECES)
    schema = _with_categories(schema.empty_table()).schema.append(pa.field(_ROW, pa.int64()))
    with TemporaryDirectory(prefix="qmlib-") as scratch:
        paths = [f"{scratch}/{piece}" for piece in range(count)]
        with ExitStack() as stack:
            files = [stack.enter_context(pa.OSFile(path, "wb")) for path in paths]
            writers = [stack.enter_context(pa.ipc.new_stream(file, schema)) for file in files]
            start, hashed = 1, cache(_name_hash)  # each batch meets the same names again
            for batch in _batches(dataset):
                pieces = _piece_numbers(arrow_cells(batch)[by], count, hashed)
                batch = batch.append_column(_ROW, [np.arange(start, start + len(batch))])
                batch = batch.take(np.argsort(pieces, kind="stable"))
                sizes = np.bincount(pieces, minlength=count)
                for writer, end, size in zip(writers, sizes.cumsum(), sizes, strict=True):
                    writer.write_table(_with_categories(batch.slice(end - size, size)))
                start += len(batch)

        for path in progress(paths, "Summarising pieces"):
            yield _stored_cells(path)


def _with_categories(rows: pa.Table) -> pa.Table:
    """Names repeat, so as categories they take a few bytes a row."""
    columns = [c.dictionary_encode() if c.type in TEXT_TYPES else c for c in rows.columns]
    return pa.table(columns, rows.column_names)


def _stored_cells(path: str) -> pd.DataFrame:
    with pa.OSFile(path) as file:
        cells = arrow_cells(pa.ipc.open_stream(file).read_all()).set_index(_ROW)
    pa.default_memory_pool().release_unused()
    return cells
