"""The stage that finds trigger pairs.

Candidates are the best pairs of a bounded sample of documents, searched in full with each task taking a share of the
triggers. If the sample is not the whole corpus, the candidates are then counted exactly in all of it.
"""

import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pyarrow as pa

from cohspark.settings import TriggersSettings
from cohspark.spark.build.selection import Group, Selection
from cohspark.spark.build.state import Build, Outcome
from cohspark.spark.engine import Send, Shuffle
from cohspark.stats import slices
from cohspark.stats.rows import concatenate, merge_rows, sort_order, split_rows, take
from cohspark.stats.triggers.count import KEYS, SCHEMA, Stream, TriggerCounter, best_pairs, join_streams
from cohspark.store import tables
from cohspark.store.retention import WORK
from cohspark.store.tables import FileEntry

_SPARE_CANDIDATES = 4
"""A sample nominates this many times the number of pairs that are wanted."""
_GROUPS_PER_BUCKET = 16


@dataclass(frozen=True)
class _Tasks:
    selection: Selection
    settings: TriggersSettings
    words: int

    @property
    def counter(self) -> TriggerCounter:
        return TriggerCounter.plan(self.selection.vocabulary, self.words, self.settings)

    def write_sample(self, item: tuple[int, Group]) -> Iterator[str]:
        corpus = self.selection.corpus(item[1])
        path = f"{WORK}/sample/{item[0]}.npz"
        file = io.BytesIO()
        if len(corpus.ids):
            np.savez(file, **self.counter.stream(corpus)._asdict())
            (self.selection.folder / path).write(file.getbuffer())
            yield path

    def search(self, paths: Sequence[str], limit: int, share: slice) -> Iterator[Send]:
        stream = join_streams([Stream(**np.load(io.BytesIO((self.selection.folder / path).read()))) for path in paths])
        yield Send(0, self.counter.search(stream, share, limit))

    def count(self, candidates: FileEntry, buckets: int, group: Group) -> Iterator[Send]:
        pairs = tables.as_columns(tables.read_part(self.selection.folder, candidates))
        counter = self.counter
        rows = counter.count(counter.stream(self.selection.corpus(group)), take(pairs, sort_order([pairs["trigger"]])))
        return map(Send._make, split_rows(rows, rows["trigger"] % buckets))

    def merge(self, _: int, parts: Iterator[pa.Table]) -> Iterator[Send]:
        yield Send(0, self.counter.best(merge_rows(map(tables.as_columns, parts), KEYS), self.settings.pairs))

    def write_best(self, table: str, limit: int, _: int, parts: Iterator[pa.Table]) -> Iterator[FileEntry]:
        rows = best_pairs(concatenate([tables.as_columns(part) for part in parts]), limit)
        rows["weight"] = np.zeros(len(rows["mi"]))
        yield tables.write_part(self.selection.folder, table, 0, tables.as_table(rows, SCHEMA))


def find_triggers(build: Build, selection: Selection, groups: Sequence[Group], histogram: list[int]) -> Outcome:
    """Writes the table with weights of 0 to the work folder, for the stage that fits them."""
    settings, words, bins = build.settings.triggers, np.array(histogram), selection.bins
    smallest = bins.start + int(np.flatnonzero(words[bins.start :])[0]) + 1
    stop = min(bins.stop, max(smallest, slices.slice_end(words, bins.start, settings.sample_words)))
    sampled = int(words[bins.start : stop].sum())
    tasks = _Tasks(selection, settings, build.manifest["words"])
    whole = sampled == tasks.words
    sampler = replace(tasks, selection=replace(selection, bins=range(bins.start, stop)))
    paths = sorted(build.engine.run(list(enumerate(groups)), sampler.write_sample))

    limit = settings.pairs * (1 if whole else _SPARE_CANDIDATES)
    count = -(-sampled // (2 * build.settings.tasks.words))
    write = Shuffle(1, partial(tasks.write_best, f"{WORK}/candidates", limit))
    shares = [slice(share, None, count) for share in range(count)]
    files = build.engine.run(shares, partial(tasks.search, paths, limit), write)
    if not whole and files[0]["rows"]:
        buckets = -(-len(groups) // _GROUPS_PER_BUCKET)
        write = Shuffle(1, partial(tasks.write_best, f"{WORK}/triggers", settings.pairs))
        files = build.engine.run(groups, partial(tasks.count, files[0], buckets), Shuffle(buckets, tasks.merge), write)
    empty = [f"there are no trigger pairs: none occurs in {settings.min_documents} documents"]
    return Outcome(files, {"triggers": {"sample_words": sampled}}, [] if files[0]["rows"] else empty)
