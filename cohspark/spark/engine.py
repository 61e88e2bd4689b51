"""Runs a chain of plain Python steps on Spark, with a shuffle between each and the next.

A step yields `Send(bucket, rows)` for the next step, and anything else as a result for the driver. Spark sees only a
few large binary rows, and only the DataFrame API is used, so this also runs through Spark Connect.
"""

import pickle
import re
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

import numpy as np
import pyarrow as pa

from cohspark import errors
from cohspark.arrays import Array
from cohspark.store import tables

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

_SCHEMA = pa.schema([("route", pa.int32()), ("bucket", pa.int32()), ("payload", pa.binary())])
_FOR_DRIVER = -1
_MARKED_FAILURE = re.compile(r"<<(\w+): (.*?)>>$", re.MULTILINE)


class Send(NamedTuple):
    bucket: int
    rows: Mapping[str, Any] | pa.Table


class Shuffle(NamedTuple):
    """Then call `step(bucket, tables)` once for each bucket that was sent anything."""

    buckets: int
    step: Callable[[int, Iterator[pa.Table]], Iterable[Any]]


class Engine(Protocol):
    def run(self, items: Sequence[Any], step: Callable[[Any], Iterable[Any]], *shuffles: Shuffle) -> list[Any]:
        """Call `step` on each item in a task of its own, then each shuffle. Results come in no particular order."""


@dataclass(frozen=True)
class SparkEngine:
    session: "SparkSession"

    def run(self, items: Sequence[Any], step: Callable[[Any], Iterable[Any]], *shuffles: Shuffle) -> list[Any]:
        from pyspark.sql.pandas.types import from_arrow_schema

        if not items:
            return []
        schema = from_arrow_schema(_SCHEMA)
        routes = [*(_routes(shuffle.buckets) for shuffle in shuffles), None]
        first = partial(_first_task, [pickle.dumps(item) for item in items], step, routes[0])
        try:
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", message=".*pandas")
                frame = self.session.range(0, len(items), 1, len(items)).mapInArrow(first, schema)
                for shuffle, onward in zip(shuffles, routes[1:], strict=True):
                    frame = frame.repartition(shuffle.buckets, "route")
                    frame = frame.mapInArrow(partial(_later_task, shuffle.step, onward), schema)
                rows = frame.collect()
        except Exception as error:
            raise explain(error) from error
        return [pickle.loads(row.payload) for row in rows]


def explain(error: Exception) -> errors.CohsparkError:
    """A task's own message if it has one, and otherwise the line of Spark's report that names the cause."""
    text = str(error)
    if marked := _MARKED_FAILURE.search(text):
        return getattr(errors, marked[1], errors.BuildError)(marked[2])
    if "No module named" in text:
        missing = re.findall(r"No module named '?[\w.]+'?", text)[0]
        return errors.BuildError(f"the executors' Python has {missing}; ship cohspark and its dependencies to them")
    causes = (
        re.findall(r"^\W*([\w.]+(?:Error|Exception)\b.*)$", text, re.MULTILINE) or text.splitlines() or [repr(error)]
    )
    return errors.BuildError(f"a Spark task failed ({causes[-1][:400]}); set COHSPARK_SPARK_LOG=1 to see Spark's log")


def _routes(buckets: int) -> Array:
    """For each bucket, a number that Spark's hash partitioner sends to the task of that number.

    Bucket numbers themselves would collide, and leave a third of the tasks idle. Only balance depends on this.
    """

    def rotate(value: Array, bits: int) -> Array:
        return value << np.uint32(bits) | value >> np.uint32(32 - bits)

    # Murmur3 of one 32-bit integer, with Spark's seed.
    value = rotate(np.arange(32 * buckets, dtype=np.uint32) * np.uint32(0xCC9E2D51), 15) * np.uint32(0x1B873593)
    value = (rotate(value ^ np.uint32(42), 13) * np.uint32(5) + np.uint32(0xE6546B64)) ^ np.uint32(4)
    for shift, factor in ((16, 0x85EBCA6B), (13, 0xC2B2AE35), (16, 1)):
        value = (value ^ value >> np.uint32(shift)) * np.uint32(factor)
    routes = np.arange(buckets)
    routes[value.view(np.int32) % buckets] = np.arange(len(value))
    return routes


def _batch(route: int, bucket: int, payload: bytes | pa.Buffer) -> pa.RecordBatch:
    offsets = pa.py_buffer(np.array([0, len(payload)], np.int32))
    content = pa.Array.from_buffers(pa.binary(), 1, [None, offsets, pa.py_buffer(payload)])
    return pa.record_batch([pa.array([route], pa.int32()), pa.array([bucket], pa.int32()), content], schema=_SCHEMA)


@contextmanager
def marked_failures() -> Iterator[None]:
    """In a task: wrap a failure that the user can mend, so that `explain` finds it in Spark's report."""
    try:
        yield
    except errors.CohsparkError as error:
        raise RuntimeError(f"<<{type(error).__name__}: {' '.join(str(error).split())}>>") from error
    except OSError as error:
        remedy = "check the free space, and that every executor can reach the input and --out"
        raise RuntimeError(f"<<BuildError: a task could not read or write a file ({error}); {remedy}>>") from error


def _emit(outputs: Callable[[], Iterable[Any]], routes: Array | None) -> Iterator[pa.RecordBatch]:
    with marked_failures():
        for output in outputs():
            if isinstance(output, Send) and routes is not None:
                yield _batch(routes[output.bucket], output.bucket, tables.encode(tables.as_table(output.rows)))
            else:
                yield _batch(0, _FOR_DRIVER, pickle.dumps(output))


def _first_task(
    items: list[bytes], step: Callable[[Any], Iterable[Any]], routes: Array | None, batches: Iterable[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    for batch in batches:
        for index in batch["id"].to_pylist():
            yield from _emit(partial(step, pickle.loads(items[index])), routes)


def _later_task(
    step: Callable[[int, Iterator[pa.Table]], Iterable[Any]], routes: Array | None, batches: Iterable[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    """The first bucket is streamed to the step. Rows of any other, which `_routes` makes rare, wait for their turn."""
    rows = (
        (bucket, payload.as_buffer())
        for batch in batches
        for bucket, payload in zip(batch["bucket"].to_pylist(), batch["payload"], strict=True)
    )
    waiting: list[tuple[int, bytes]] = []

    def of_bucket(wanted: int, first: pa.Buffer) -> Iterator[pa.Table]:
        yield tables.decode(first)
        for bucket, payload in rows:
            if bucket == wanted:
                yield tables.decode(payload)
            else:
                waiting.append((bucket, payload.to_pybytes()))

    for bucket, payload in rows:
        if bucket == _FOR_DRIVER:
            waiting.append((bucket, payload.to_pybytes()))
        else:
            yield from _emit(partial(step, bucket, of_bucket(bucket, payload)), routes)
    for bucket, group in groupby(sorted(waiting, key=lambda row: row[0]), lambda row: row[0]):
        payloads = [payload for _, payload in group]
        if bucket == _FOR_DRIVER:
            yield from (_batch(0, bucket, payload) for payload in payloads)
        else:
            yield from _emit(partial(step, bucket, map(tables.decode, payloads)), routes)
