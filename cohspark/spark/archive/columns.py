"""The columns of the output, and how the values of ids and carried fields, whose types are the user's, are kept."""

import json
from collections.abc import Collection, Iterable, Sequence
from typing import Any

import pyarrow as pa

_NUMBER, _WHOLE = pa.float64(), pa.int64()
PLACE = {"source": pa.string(), "row": _WHOLE, "error": pa.string()}
_SEGMENT = pa.struct({
    "start": _WHOLE, "end": _WHOLE, "words": _WHOLE, "keywords": pa.list_(pa.string()), "confidence": _NUMBER,
    "start_time": _NUMBER, "end_time": _NUMBER,
})  # fmt: skip
SEGMENTS = {"masses": pa.list_(_WHOLE), "segments": pa.list_(_SEGMENT), "method": pa.string()}
_FIGURES = (
    "unknown_share", "perplexity", "trigger_perplexity", "mean_q", "sentence_coherence", "judged_share",
    "order_coherence", "entity_graph", "fluency", "debris", "repetition", "score",
)  # fmt: skip
SCORES = {"words": _WHOLE, **dict.fromkeys(_FIGURES, _NUMBER)} | {
    "weakest_joins": pa.list_(pa.struct({"sentence": _WHOLE, "offset": _WHOLE, "probability": _NUMBER})),
    "reasons": pa.map_(pa.string(), pa.string()),
}
OWN = {"id", *PLACE, *SEGMENTS, *SCORES, "note", "percentile", "rank"}


def fixed_schema(scores: Collection[str]) -> pa.Schema:
    return pa.schema(PLACE | (SEGMENTS if "segments" in scores else {}) | SCORES | {"note": pa.string()})


def carried(name: str) -> str:
    """The output column for an input field, which must not take the place of one of cohspark's own."""
    return f"input_{name}" if name.lower() in OWN or name.startswith("_") else name


def as_text(values: Iterable[Any]) -> pa.Array:
    """Strings as they are, and anything else as JSON. A lone surrogate is spelt out."""
    texts = (
        value if value is None or isinstance(value, str) else json.dumps(value, default=str, ensure_ascii=False)
        for value in values
    )
    return pa.array([text and text.encode(errors="backslashreplace").decode() for text in texts], pa.string())


def as_given(values: Sequence[Any]) -> pa.Array:
    """In their own type if they have one that Parquet can hold, and otherwise as text."""
    try:
        column = pa.array(values)
    except (pa.ArrowException, OverflowError, UnicodeError):
        return as_text(values)
    return as_text(values) if "struct<>" in str(column.type) else column


def common_type(types: Iterable[pa.DataType], *, exact: bool) -> pa.DataType:
    """The type that holds all of these. With `exact`, as for ids, whole numbers are never widened to fractions."""
    try:
        schemas = [pa.schema([("column", kind)]) for kind in {*types, pa.null()}]
        kind = pa.unify_schemas(schemas, promote_options="default" if exact else "permissive").field(0).type
    except pa.ArrowException:
        return pa.string()
    return pa.string() if kind == pa.null() else kind


def converted(column: pa.ChunkedArray, kind: pa.DataType) -> pa.ChunkedArray | pa.Array:
    if column.type == kind:
        return column
    values = column.to_pylist()
    if kind == pa.float64():
        values = [value if value is None else float(value) for value in values]
    return as_text(values) if kind == pa.string() else pa.array(values, kind)
