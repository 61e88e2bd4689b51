"""The first stage: each task scores its pieces of files into work files, and leaves a receipt when it is done."""

import base64
import hashlib
import json
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import pyarrow as pa

from cohspark.api import SCORING_CHARACTERS, Scorer
from cohspark.coherence.ranking import group_key
from cohspark.errors import CohsparkError
from cohspark.files import Location
from cohspark.spark.archive import columns
from cohspark.spark.archive.run import RUN, Options
from cohspark.spark.pieces import TaskInput
from cohspark.spark.sharing import require_shared
from cohspark.store import tables
from cohspark.store.retention import WORK
from cohspark.text.documents import Document, batched
from cohspark.text.sources import Piece

_ROWS_PER_FILE = 50_000
Row = dict[str, Any]


@lru_cache(maxsize=1)
def row_maker(options: Options) -> Callable[[list[Document]], list[Row]]:
    """Made once in each worker."""
    scorer = Scorer(options.statistics, parser=options.parser, pretokenized=options.input.pretokenized)
    scorer.models.own = json.loads(options.models)
    judge = scorer.judge([name for name in options.scores if name != "segments"])
    segmenter = scorer.segmenter(options.method, options.segments, options.min_words, options.max_words)

    def rows(documents: list[Document]) -> list[Row]:
        batch = scorer.batch(documents)
        made = [score.to_dict() for score in judge.score(batch)]
        if "segments" in options.scores:
            results = segmenter(documents) if options.max_words else segmenter.segment(batch)
            for row, result in zip(made, results, strict=True):
                row |= result.to_dict() | {"note": "; ".join(filter(None, (result.note, row.get("note")))) or None}
        return made

    return rows


def _surviving(make: Callable[[list[Document]], list[Row]], documents: list[Document]) -> list[Row]:
    """A batch that fails is halved until the document at fault stands alone, and only that gets an error."""
    try:
        return make(documents)
    except (CohsparkError, OSError):
        raise
    except Exception as error:
        if len(documents) == 1:
            return [{"error": f"the document could not be scored ({error!r})"}]
    return _surviving(make, documents[: len(documents) // 2]) + _surviving(make, documents[len(documents) // 2 :])


def receipt_of(out: Location, task: int) -> Location:
    return out / WORK / f"receipt-{task}.json"


def score_task(
    out: Location, options: Options, item: tuple[int, Sequence[Piece]]
) -> Iterator[tuple[int, dict[str, Any]]]:
    require_shared(out / RUN)
    task, pieces = item
    make = row_maker(options)
    schema = columns.fixed_schema(options.scores)
    source = TaskInput(pieces, options.input, options.kept)
    names = [columns.carried(name) for name in options.kept]
    files: list[dict[str, Any]] = []
    scored: list[pa.Table] = []
    given: list[tuple[Any, ...]] = []

    def write() -> None:
        table = pa.concat_tables(scored)
        piece, identifier, group, *kept = zip(*given, strict=True)
        added = {
            "_piece": pa.array(piece),
            "_group": pa.array(np.array(group, np.int64)),
            "id": columns.as_given(identifier),
        }
        for name, column in (added | dict(zip(names, map(columns.as_given, kept), strict=True))).items():
            table = table.append_column(name, column)
        files.append({"name": f"scores-{task}-{len(files)}.parquet", "unnamed": None in identifier, "rows": len(table)})
        files[-1]["schema"] = base64.b64encode(table.select(["id", *names]).schema.serialize()).decode()
        (out / WORK / files[-1]["name"]).write(tables.encode_records(table))
        scored.clear()
        given.clear()

    for batch in batched(source, SCORING_CHARACTERS):
        rows = _surviving(make, batch)
        for document, row, piece in zip(batch, rows, source.take_origins(), strict=True):
            row |= {"source": document.source, "row": document.row}
            if row.get("error"):
                source.reject(piece, document.row, row["error"])
            group = group_key(document.field(options.group_by)).encode() if options.group_by else b""
            hashed = int.from_bytes(hashlib.blake2b(group, digest_size=8).digest()) >> 2 if group else 0
            given.append((piece, document.id, hashed, *map(document.field, options.kept)))
        scored.append(pa.Table.from_pylist(rows, schema))
        if len(given) >= _ROWS_PER_FILE:
            write()
    if given:
        write()
    receipt = {"pieces": source.entries, "files": files}
    receipt_of(out, task).write(json.dumps(receipt).encode())
    yield task, receipt
