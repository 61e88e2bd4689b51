"""Parquet, tuned for long sorted columns of integers: in a table's files, in work files and in the shuffle."""

import hashlib
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias, TypedDict

import pyarrow as pa
import pyarrow.parquet as pq

from cohspark.arrays import Array, to_arrow, to_numpy
from cohspark.errors import StatisticsError
from cohspark.files import Location

Columns: TypeAlias = dict[str, Array]
_ROW_GROUP = 1 << 21
_INCOMPRESSIBLE = ("w3", "b", "log10_prob")


class FileEntry(TypedDict):
    """A file as the manifest lists it."""

    path: str
    """Relative to the version's folder."""
    bytes: int
    rows: int
    sha256: str


def as_table(columns: Mapping[str, Any] | pa.Table, schema: pa.Schema | None = None) -> pa.Table:
    """A table of NumPy or Arrow columns, in the schema's order and types if there is one."""
    if isinstance(columns, pa.Table):
        columns = dict(zip(columns.column_names, columns.columns, strict=True))
    arrays = {name: to_arrow(column) if hasattr(column, "dtype") else column for name, column in columns.items()}
    if schema is None:
        schema = pa.schema(pa.field(name, array.type, nullable=array.null_count > 0) for name, array in arrays.items())
    for field in schema:
        if arrays[field.name].type != field.type:
            arrays[field.name] = arrays[field.name].cast(field.type)
    return pa.Table.from_arrays([arrays[name] for name in schema.names], schema=schema)


def as_columns(table: pa.Table) -> Columns:
    return {name: to_numpy(table[name]) for name in table.column_names}


def required(**types: pa.DataType) -> pa.Schema:
    """A schema of columns that hold no nulls, which Parquet writes and reads faster."""
    return pa.schema([pa.field(name, kind, nullable=False) for name, kind in types.items()])


def encode(table: pa.Table, *, lasting: bool = False) -> pa.Buffer:
    """Parquet bytes. A lasting file is also compressed, and has the statistics that let SQL engines skip parts."""
    integers = [field.name for field in table.schema if pa.types.is_integer(field.type)]
    compressed = [name for name in table.column_names if lasting and name not in _INCOMPRESSIBLE]
    compressed = [f"{name}.list.element" if name == "vector" else name for name in compressed]
    sink = pa.BufferOutputStream()
    pq.write_table(
        table,
        sink,
        row_group_size=_ROW_GROUP,
        use_dictionary=False,
        column_encoding=dict.fromkeys(integers, "DELTA_BINARY_PACKED"),
        compression=dict.fromkeys(compressed, "zstd"),
        compression_level=dict.fromkeys(compressed, 1),
        write_statistics=table.column_names[:1] if lasting else False,
        write_batch_size=1 << 14,
        max_rows_per_page=1 << 17,
    )
    return sink.getvalue()


def encode_records(table: pa.Table) -> pa.Buffer:
    """Parquet bytes for rows of mixed and nested columns."""
    sink = pa.BufferOutputStream()
    pq.write_table(table, sink, compression="zstd")
    return sink.getvalue()


def decode(content: bytes | pa.Buffer, columns: Sequence[str] | None = None) -> pa.Table:
    return pq.ParquetFile(pa.BufferReader(content)).read(columns, use_threads=False)


def write_file(version: Location, path: str, content: bytes | pa.Buffer, rows: int = 0) -> FileEntry:
    (version / path).write(content)
    return FileEntry(path=path, bytes=len(content), rows=rows, sha256=hashlib.sha256(content).hexdigest())


def write_part(version: Location, table_name: str, part: int, table: pa.Table) -> FileEntry:
    """Write one file of a table. Its name depends on the partition alone, so a retried task cannot add rows."""
    content = encode(table, lasting=not table_name.startswith("_"))
    return write_file(version, f"{table_name}/part-{part:05d}.parquet", content, table.num_rows)


def read_file(version: Location, entry: FileEntry) -> pa.Buffer:
    """The bytes of a listed file, once they are known to be those that were written."""
    location = version / entry["path"]
    try:
        with location.open() as stream:
            content = stream.read_buffer()
    except OSError as error:
        raise StatisticsError(f"cannot read {location} ({error}); restore it from a copy, or build again") from error
    if hashlib.sha256(content).hexdigest() != entry["sha256"]:
        raise StatisticsError(f"{location} is damaged: its checksum is wrong; restore it from a copy, or build again")
    return content


def read_part(version: Location, entry: FileEntry, columns: Sequence[str] | None = None) -> pa.Table:
    return decode(read_file(version, entry), columns)
