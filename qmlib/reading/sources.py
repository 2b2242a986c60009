"""From a file or a frame to cells: a DataFrame with text headings and the user's row numbers."""

import warnings
import zipfile
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet

from qmlib.core.files import PARQUET, parquet_files
from qmlib.core.names import listing
from qmlib.core.spreadsheet import name_in_cell
from qmlib.reading.margins import HEAD_ROWS, find_header, holds_value, without_footnotes
from qmlib.reading.options import Options, as_typed, check_limit
from qmlib.reading.record import Record
from qmlib.reading.text import text_cells

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
TEXT_TYPES = (pa.string(), pa.large_string())


def read_cells(source: Any, options: Options, record: Record) -> pd.DataFrame:
    """The cells of a path, a pandas DataFrame, or any table that speaks Arrow."""
    if isinstance(source, pd.Series):
        source = source.to_frame("value" if source.name is None else source.name)
    if isinstance(source, pd.DataFrame):
        return frame_cells(source)
    if hasattr(source, "map_partitions"):  # Dask
        return frame_cells(source.compute())
    if hasattr(source, "collect_schema"):  # Polars, perhaps lazy
        return arrow_cells(source.lazy().collect().to_arrow())
    if hasattr(source, "__arrow_c_stream__"):
        return arrow_cells(pa.table(source))
    if not isinstance(source, Path):
        raise TypeError(f"Expected a path or a table, not {type(source).__name__}.")
    if source.is_dir():
        dataset = parquet_dataset(source)
        check_limit(dataset.count_rows() * len(dataset.schema), "cells")
        return arrow_cells(dataset.to_table())
    if not source.is_file():
        raise FileNotFoundError(f"There is no file {source}.")
    if source.suffix.lower() in PARQUET:
        return _parquet_cells(source)
    read = _workbook_cells if source.suffix.lower() in WORKBOOKS else text_cells
    return without_footnotes(read(source, options, record), record)


def frame_cells(frame: pd.DataFrame) -> pd.DataFrame:
    """Make an index that names things into columns, and flatten levels of headings."""
    check_limit(frame.shape[1], "columns")
    names = [" ".join(map(str, name)) if isinstance(name, tuple) else name for name in frame]
    frame = frame.set_axis([name_in_cell(str(name)) for name in names], axis=1)
    if frame.index.names != [None] or frame.index.dtype.kind not in "iu":
        repeated = all(name in frame for name in frame.index.names)
        return frame.reset_index(drop=repeated).rename(columns=str)
    return frame if frame.index.is_unique else frame.reset_index(drop=True)


def arrow_cells(table: pa.Table) -> pd.DataFrame:
    # Whole numbers with gaps would become floats, in which long identifiers run together.
    nullable = {pa.int64(): pd.Int64Dtype(), pa.uint64(): pd.UInt64Dtype()}
    has_gaps = any(column.null_count for column in table.columns if column.type in nullable)
    frame = table.to_pandas(split_blocks=True, types_mapper=nullable.get if has_gaps else None)
    return frame_cells(frame).set_axis(pd.RangeIndex(1, len(frame) + 1), axis=0)


def is_parquet(path: Path) -> bool:
    return path.is_dir() or (path.is_file() and path.suffix.lower() in PARQUET)


def parquet_dataset(source: Path) -> Any:
    """A file or a folder of them as one table. A subfolder such as site=007 adds a text column."""
    from pyarrow import dataset

    folder, files = (
        (source, parquet_files(source)) if source.is_dir() else (source.parent, [source])
    )
    if not files:
        raise ValueError(f"The folder {folder} holds no Parquet files.")
    parts = (part for file in files for part in file.relative_to(folder).parent.parts)
    keys = dict.fromkeys((part.split("=")[0] for part in parts if "=" in part), pa.string())
    try:
        stored = pa.unify_schemas(list(map(_stored_schema, files)), promote_options="permissive")
        added = pa.schema({name: kind for name, kind in keys.items() if name not in stored.names})
        return dataset.dataset(
            [file.as_posix() for file in files],
            pa.unify_schemas([stored, added]),
            dataset.ParquetFileFormat(pre_buffer=False),
            partitioning=dataset.partitioning(added, flavor="hive"),
            partition_base_dir=folder.as_posix(),
        )
    except (pa.ArrowException, OSError) as error:
        raise ValueError(f"{source.name} is not a readable Parquet table ({error}).") from None


def _stored_schema(file: Path) -> pa.Schema:
    """A file's columns, with categories as plain values, and without pandas' row numbers."""
    kinds = {field.name: field.type for field in pa.parquet.read_schema(file)}
    kinds.pop("__index_level_0__", None)
    return pa.schema(
        {n: k.value_type if pa.types.is_dictionary(k) else k for n, k in kinds.items()}
    )


def _parquet_cells(path: Path) -> pd.DataFrame:
    try:
        size, schema = pa.parquet.read_metadata(path), pa.parquet.read_schema(path)
        check_limit(size.num_rows * size.num_columns, "cells")
        # Names repeat, so as categories they take a few bytes a row.
        text = [field.name for field in schema if field.type in TEXT_TYPES]
        file = pa.parquet.ParquetFile(path, read_dictionary=text, pre_buffer=False)
        cells = arrow_cells(file.read(use_threads=False))
    except (pa.ArrowException, OSError) as error:
        raise ValueError(f"{path.name} is not a readable Parquet file ({error}).") from None
    pa.default_memory_pool().release_unused()
    return cells


def _workbook_cells(path: Path, options: Options, record: Record) -> pd.DataFrame:
    sheets, visible = _sheets(path)
    record.sheet = options.sheet
    if record.sheet is None:
        filled = {name: sheets[name].head(HEAD_ROWS).map(holds_value) for name in visible}
        tables = [name for name in visible if filled[name].any(axis=1).sum() > 1]
        record.sheet, *others = tables or visible or sheets
        if tables and others:
            record.notes.append(
                f"Only the sheet {record.sheet!r} was read, not {listing(others)}. "
                f"For another: {as_typed(sheet=others[0])}"
            )
    if record.sheet not in sheets:
        raise ValueError(f"There is no sheet {record.sheet!r}. There are {listing(list(sheets))}.")
    sheet = sheets[record.sheet]
    check_limit(sheet.shape[1], "columns")
    names, start = find_header(sheet.head(HEAD_ROWS).to_numpy().tolist(), record)
    return sheet.set_axis(sheet.index + 1).set_axis(names, axis=1).iloc[start:]


def _sheets(path: Path) -> tuple[dict[str, pd.DataFrame], list[str]]:
    """Every sheet by name, and the names of those that are not hidden."""
    from python_calamine import CalamineError, SheetVisibleEnum

    try:
        size = path.stat().st_size
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                size = sum(part.file_size for part in archive.infolist())
        check_limit(size, "bytes when unpacked")
        with (
            warnings.catch_warnings(action="ignore", category=DeprecationWarning),  # pandas' own
            pd.ExcelFile(path, engine="calamine") as workbook,
        ):
            sheets = workbook.parse(None, header=None, dtype=object, na_filter=False)
            states = {sheet.name: sheet.visible for sheet in workbook.book.sheets_metadata}
    except (CalamineError, zipfile.BadZipFile) as error:
        raise ValueError(f"{path.name} is not a readable workbook ({error}).") from None
    return sheets, [name for name in sheets if states[name] == SheetVisibleEnum.Visible]
