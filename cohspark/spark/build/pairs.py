"""The stage that counts sentence co-occurrence, shuffling ranges of rows, and prunes it to the size budget."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
import pyarrow as pa

from cohspark.arrays import Array
from cohspark.files import Location
from cohspark.spark.build.selection import Group, Selection
from cohspark.spark.build.state import Build, Outcome
from cohspark.spark.engine import Send, Shuffle
from cohspark.stats.pairs.count import KEYS, SCHEMA, count_pairs, plan_ranges, with_q
from cohspark.stats.rows import count_histogram, merge_rows, take, threshold_within
from cohspark.store import tables
from cohspark.store.tables import FileEntry
from cohspark.store.versions import in_row_order


def build_pairs(build: Build, selection: Selection, groups: Sequence[Group]) -> Outcome:
    settings = build.settings.pairs
    tasks = build.settings.tasks
    sentences = build.manifest["sentences"]
    ranges = plan_ranges(selection.vocabulary, sentences, -(-build.manifest["words"] // tasks.words), tasks.pair_rows)
    merge = partial(_merge, selection, sentences, settings.min_count)
    results = build.engine.run(groups, partial(_count, selection, ranges), Shuffle(len(ranges) - 1, merge))
    if not results:
        files = [tables.write_part(build.folder, "pairs", 0, SCHEMA.empty_table())]
        uses = settings.min_word_count
        note = f"the pair table is empty: no two content words of {uses} or more uses share a sentence"
        return Outcome(files, {"pairs": {"min_count": settings.min_count}}, [note])
    files = in_row_order(entry for entry, _ in results)
    min_count = threshold_within(np.sum([part for _, part in results], axis=0), settings.max_rows, settings.min_count)
    outcome = Outcome(files, {"pairs": {"min_count": min_count}})
    if min_count > settings.min_count:
        items = list(enumerate(files, len(ranges)))
        outcome.files = build.engine.run(items, partial(_prune, build.folder, min_count))
        outcome.notes.append(f"pairs seen under {min_count} times are pruned, to fit pairs.max_rows")
        for entry in files:
            (build.folder / entry["path"]).remove()
    return outcome


def _count(selection: Selection, ranges: Array, group: Group) -> Iterator[Send]:
    return map(Send._make, count_pairs(selection.corpus(group), selection.vocabulary.is_content, ranges))


def _merge(
    selection: Selection, sentences: int, min_count: int, bucket: int, parts: Iterator[pa.Table]
) -> Iterator[tuple[FileEntry, list[int]]]:
    rows = merge_rows(map(tables.as_columns, parts), KEYS)
    histogram = count_histogram(rows["count"])
    rows = take(rows, rows["count"] >= min_count) if min_count > 1 else rows
    table = tables.as_table(with_q(rows, selection.vocabulary.sentences, sentences), SCHEMA)
    yield tables.write_part(selection.folder, "pairs", bucket, table), histogram


def _prune(folder: Location, min_count: int, item: tuple[int, FileEntry]) -> Iterator[FileEntry]:
    rows = tables.as_columns(tables.read_part(folder, item[1]))
    yield tables.write_part(folder, "pairs", item[0], tables.as_table(take(rows, rows["count"] >= min_count), SCHEMA))
