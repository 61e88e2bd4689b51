"""A job's input: files, or a Spark DataFrame, which is written out once so that every stage sees the same rows."""

import hashlib
import os
import warnings
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from cohspark.errors import InputError
from cohspark.files import Location
from cohspark.settings import InputSettings
from cohspark.spark.engine import explain, marked_failures
from cohspark.spark.sharing import require_shared
from cohspark.store.tables import encode_records
from cohspark.text.sources import Source, find_sources

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

_FILE_BYTES = 1 << 24


def is_frame(value: Any) -> bool:
    return hasattr(type(value), "sparkSession")


def listing(sources: Iterable[Source]) -> list[dict[str, Any]]:
    """The files as a job records them."""
    return [{"source": source.name, "bytes": source.size, "modified_ns": source.modified} for source in sources]


def job_sources(
    names: Iterable[str | os.PathLike[str]], settings: InputSettings, output: Location | None
) -> list[Source]:
    """The files, without the job's own output if that lies among them."""
    sources = find_sources(names, settings, without=output)
    if not sources or any(source.location is None for source in sources):
        raise InputError("a Spark job reads files, not standard input or a pipe; save the text to a file, and name it")
    return sources


@contextmanager
def stage_frame(
    frame: "DataFrame", folder: Location, settings: InputSettings, keep: Collection[str] = ()
) -> Iterator[tuple[str, str]]:
    """The folder that holds the frame's id, text and kept columns until the block ends, and a digest of them."""
    texts = {settings.text_field.casefold(), "sentences"}
    if not texts & {name.casefold() for name in frame.columns}:
        raise InputError(
            f"the DataFrame has no column {settings.text_field!r} (found: {', '.join(frame.columns)}); name the right"
            " one in input.text_field"
        )
    wanted = texts | {name.casefold() for name in (settings.id_field, *keep)}
    columns = [frame["`" + name.replace("`", "``") + "`"] for name in frame.columns if name.casefold() in wanted]
    (folder / ".probe").write(b"")
    try:
        try:
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", message=".*pandas")
                files = frame.select(*columns).mapInArrow(partial(_write, folder), "name string, digest string")
                written: dict[str, str] = dict(files.collect())
        except Exception as error:
            raise explain(error) from error
        for entry in folder.entries():
            if entry.base_name not in written:
                (folder / entry.base_name).remove()
        if not written:
            raise InputError("the DataFrame has no rows; check the query that made it")
        yield str(folder), hashlib.sha256(repr(sorted(written.items())).encode()).hexdigest()
    finally:
        folder.remove()


def _write(folder: Location, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    from pyspark import TaskContext

    def groups() -> Iterator[list[pa.RecordBatch]]:
        waiting, size = [], 0
        for batch in batches:
            waiting.append(batch)
            if (size := size + batch.nbytes) > _FILE_BYTES:
                yield waiting
                waiting, size = [], 0
        if waiting:
            yield waiting

    with marked_failures():
        require_shared(folder / ".probe")
        for number, group in enumerate(groups()):
            name = f"part-{TaskContext.get().partitionId():05d}-{number:05d}.parquet"  # type: ignore[union-attr]
            (folder / name).write(content := encode_records(pa.Table.from_batches(group).combine_chunks()))
            yield pa.record_batch({"name": [name], "digest": [hashlib.sha256(content).hexdigest()]})
