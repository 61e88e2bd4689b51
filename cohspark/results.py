"""Results as plain records and as tables."""

from collections.abc import Iterable
from dataclasses import fields, is_dataclass
from functools import cache
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pyarrow as pa

    from cohspark.arrays import Array


@cache
def _names(kind: type) -> tuple[tuple[str, bool], ...]:
    """The fields that go in a record, and whether each is left out when None."""
    return tuple(
        (spec.name, spec.metadata.get("sparse", False)) for spec in fields(kind) if spec.metadata.get("record", True)
    )


class Result:
    """Gives a dataclass the form that `--format jsonl` prints."""

    __slots__ = ()

    def to_dict(self) -> dict[str, Any]:
        return as_record(self)


def as_record(result: Any) -> dict[str, Any]:
    record = {}
    for name, sparse in _names(type(result)):  # type: ignore[arg-type]
        value = getattr(result, name)
        if type(value) is list and value and is_dataclass(value[0]):
            value = [as_record(item) for item in value]
        if value is not None or not sparse:
            record[name] = value
    return record


def numbers(values: "Array") -> list[Any]:
    """As lists of the same shape, to seven significant digits, with None for what is not a number."""
    import numpy as np

    finite = np.isfinite(values)
    values = np.where(finite, values, 0).astype(np.float64)
    scale = 10.0 ** np.clip(6 - np.floor(np.log10(np.maximum(np.abs(values), 1e-16))), 0, 22)
    return np.where(finite, np.rint(values * scale) / scale, np.array(None)).tolist()


def cell(value: object) -> str:
    """A value as a table shows it to people."""
    if isinstance(value, float):
        if abs(value) >= 100:
            return f"{value:,.1f}"
        return f"{value:.3f}" if abs(value) >= 0.01 or not value else f"{value:.2g}"
    return "-" if value is None else f"{value:,}" if type(value) is int else str(value)


def to_table(results: Iterable[Any]) -> "pa.Table":
    """Any results as an Arrow table, one row each. Its `to_pandas()` gives a DataFrame."""
    import pyarrow as pa

    records = [as_record(result) for result in results]
    if len({type(record.get("id")) for record in records}) > 1:
        records = [record | {"id": str(record["id"])} for record in records]
    names = dict.fromkeys(name for record in records for name in record)
    return pa.table({name: [record.get(name) for record in records] for name in names})
