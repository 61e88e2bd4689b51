"""Scoring an archive from end to end.

The output folder gets `_run.json` first, which says what is being done, and `_SUCCESS` last. A rerun goes on from the
receipts of finished tasks if `_run.json` still holds, and refuses any other folder that is not empty.
"""

import base64
import json
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack
from functools import partial
from typing import Any

import pyarrow as pa

from cohspark.api import Path, Scorer
from cohspark.coherence.measures import DEFAULT_MEASURES
from cohspark.errors import BuildError, InputError, SettingsError
from cohspark.files import Location
from cohspark.settings import Settings
from cohspark.spark.archive import columns, ranking
from cohspark.spark.archive.run import STAGED, Options, claim, describe_run, refuse_other_files
from cohspark.spark.archive.scoring import receipt_of, row_maker, score_task
from cohspark.spark.engine import Engine, Shuffle
from cohspark.spark.frames import is_frame, job_sources, stage_frame
from cohspark.spark.pieces import settle
from cohspark.spark.progress import Progress
from cohspark.spark.session import spark_engine
from cohspark.stats.statistics import Statistics
from cohspark.store import retention, tables
from cohspark.store.retention import WORK
from cohspark.text.reader import Tally
from cohspark.text.sources import Piece, Source, cut_into_pieces, pack

SUCCESS = "_SUCCESS"
_FEWEST_TASKS, _SMALLEST_TASK = 32, 4_000_000


def score_archive(
    inputs: Any,
    stats: Path | Statistics,
    out: Path,
    *,
    scores: Iterable[str] | None = None,
    carry: Iterable[str] = (),
    group_by: str | None = None,
    model: Path | None = None,
    parser: str = "builtin",
    method: str = "auto",
    segments: int | None = None,
    min_words: int | None = None,
    max_words: int | None = None,
    settings: Settings | None = None,
    master: str | None = None,
    spark_properties: Mapping[str, str] | None = None,
    progress: Progress | None = None,
) -> dict[str, Any]:
    """Write one row for every record to `out/scores/*.parquet`, and return the totals.

    `inputs` is a file, folder, glob or URI, a list of them, or a Spark DataFrame. If too many records could not be
    used, InputError is raised once all rows are written.
    """
    settings = settings or Settings()
    progress = progress or Progress()
    scorer = Scorer(stats, model=model)
    chosen = tuple(sorted(("segments", *DEFAULT_MEASURES) if scores is None else set(scores)))
    options = Options(
        str(scorer.statistics.version.location),
        json.dumps(scorer.models.own),
        chosen,
        tuple(name for name in carry if name != "id"),
        group_by,
        parser,
        method,
        segments,
        min_words,
        max_words,
        settings.input,
    )
    start_engine = partial(spark_engine, inputs, master, spark_properties, progress)
    return run_archive(inputs, Location.parse(out), options, settings, start_engine, progress)


def run_archive(
    inputs: Any,
    out: Location,
    options: Options,
    settings: Settings,
    start_engine: Callable[[], AbstractContextManager[Engine]],
    progress: Progress,
) -> dict[str, Any]:
    row_maker(options)  # Refuses wrong options before any work.
    if options.group_by and "score" not in options.scores:
        raise SettingsError("--group-by ranks by `score`; add it to --scores")
    try:
        with ExitStack() as stack:
            stack.enter_context(retention.in_use(Location.parse(options.statistics)))
            refuse_other_files(out)
            digest, names = None, [inputs] if isinstance(inputs, str | os.PathLike) else inputs
            if is_frame(inputs):
                staged, digest = stack.enter_context(stage_frame(inputs, out / STAGED, options.input, options.kept))
                names = [staged]
            sources = job_sources(names, options.input, None if digest else out)
            claim(out, describe_run(sources, digest, options, settings))
            if (out / SUCCESS).exists():
                progress.note(f"{out} is complete already")
            else:
                _score(stack.enter_context(start_engine()), sources, out, options, settings, progress)
        summary: dict[str, Any] = json.loads((out / SUCCESS).read())
    except OSError as error:
        raise BuildError(f"cannot write to {out} ({error}); check its free space and your access to it") from error
    Tally(options.input, summary["records"], summary["errors"], summary["first_error"]).check()
    return summary | {"scores": str(out / "scores")}


def _score(
    engine: Engine, sources: Sequence[Source], out: Location, options: Options, settings: Settings, progress: Progress
) -> None:
    total = sum(Piece(source).weight for source in sources)
    split = min(settings.tasks.split_bytes, max(_SMALLEST_TASK, total // _FEWEST_TASKS))
    pieces = [piece for source in sources for piece in cut_into_pieces(source, options.input, split, passages=False)]
    tasks = [[pieces[index] for index in group] for group in pack([piece.weight for piece in pieces], split)]
    with progress.stage("score"):
        receipts = _finished_tasks(out, len(tasks))
        if receipts:
            progress.note(f"{len(receipts):,} of {len(tasks):,} tasks were done already")
        waiting = [(number, task) for number, task in enumerate(tasks) if number not in receipts]
        receipts.update(engine.run(waiting, partial(score_task, out, options)))
    entries = [entry for number in range(len(tasks)) for entry in receipts[number]["pieces"]]
    tally, first_rows = settle(pieces, entries, options.input)
    for reason in tally.bad_files:
        progress.note(f"left out: {reason}")
    files = [(tasks[n], file) for n in range(len(tasks)) for file in receipts[n]["files"]]
    parts = []
    for number, (task, file) in enumerate(files):
        wanted = {index: first_rows[piece] for index, piece in enumerate(task) if piece in first_rows}
        parts.append(ranking.Part(number, file["name"], wanted))
    with progress.stage("rank"):
        written = _rank(engine, out, parts, _user_types([file for _, file in files], options), bool(options.group_by))
    sizes = {entry.base_name: entry.size for entry in (out / "scores").entries()}
    if missing := [name for name, size in written if sizes.get(name) != size]:
        raise BuildError(f"the driver cannot see {out / 'scores' / missing[0]}; give an --out that all machines share")
    for name, _ in written:
        (out / "scores" / name).sync()
    summary = {
        "records": tally.records,
        "errors": tally.rejects,
        "first_error": tally.first_reject,
        "bad_files": tally.bad_files,
    }
    (out / WORK).remove()
    (out / SUCCESS).write(json.dumps(summary).encode(), durable=True)


def _finished_tasks(out: Location, tasks: int) -> dict[int, dict[str, Any]]:
    """The receipts that an interrupted run left, where their files are all there."""
    present = {entry.base_name for entry in (out / WORK).entries()}
    places = {number: receipt_of(out, number) for number in range(tasks)}
    receipts = {number: json.loads(place.read()) for number, place in places.items() if place.name in present}
    return {number: each for number, each in receipts.items() if all(file["name"] in present for file in each["files"])}


def _user_types(files: Sequence[dict[str, Any]], options: Options) -> dict[str, pa.DataType]:
    schemas = [pa.ipc.read_schema(pa.py_buffer(base64.b64decode(text))) for text in {file["schema"] for file in files}]
    seen = {name: [schema.field(columns.carried(name)).type for schema in schemas] for name in options.kept}
    if absent := [name for name, types in seen.items() if types and all(kind == pa.null() for kind in types)]:
        raise InputError(f"no record has the field {absent[0]!r}; check --carry and --group-by, and give another --out")
    ids = [pa.string()] if any(file["unnamed"] for file in files) else [schema.field("id").type for schema in schemas]
    return {"id": columns.common_type(ids, exact=True)} | {
        columns.carried(name): columns.common_type(types, exact=False) for name, types in seen.items()
    }


def _rank(
    engine: Engine, out: Location, parts: list[ranking.Part], types: dict[str, pa.DataType], grouped: bool
) -> list[tuple[str, int]]:
    finisher = ranking.Finisher(out, types, len(parts))
    if not any(part.first_rows for part in parts):
        ranks = pa.schema({"percentile": pa.float64(), "rank": pa.int64()})
        empty = pa.schema([*pa.schema(types), *columns.fixed_schema(["segments"]), *ranks])
        (out / "scores" / "part-00000.parquet").write(tables.encode_records(empty.empty_table()))
        return []
    engine.run(parts, partial(ranking.count_scores, out), Shuffle(1, partial(ranking.write_counts, out)))
    if not grouped:
        return engine.run(parts, finisher.alone)
    return engine.run(
        parts,
        finisher.send_to_groups,
        Shuffle(len(parts), finisher.rank_groups),
        Shuffle(len(parts), partial(finisher.with_ranks, parts)),
    )
