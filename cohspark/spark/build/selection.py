"""Which documents are counted: all that are wanted, less the held-out slice, within the sample if there is one."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial

import numpy as np
import pyarrow as pa

from cohspark.arrays import Array
from cohspark.errors import InputError
from cohspark.files import Location
from cohspark.spark.build.state import Build, Outcome
from cohspark.spark.build.tokenizing import Shelf, StoredBlock
from cohspark.stats import slices
from cohspark.stats.blocks import Block
from cohspark.stats.corpus import Corpus
from cohspark.stats.vocabulary import Vocabulary
from cohspark.store import tables
from cohspark.store.tables import FileEntry
from cohspark.text.sources import pack

REJECTS = pa.schema([("source", pa.string()), ("row", pa.int64()), ("reason", pa.string())])
Group = Sequence[StoredBlock]
"""The blocks of one task."""


@dataclass(frozen=True)
class Selection:
    """What a task needs to turn its blocks into counted text."""

    folder: Location
    bins: range
    """The documents whose hashes fall in these bins."""
    seed: int = 0
    vocabulary_file: tuple[str, str] = ("", "")
    """Its path and checksum, once it is written."""

    def with_vocabulary(self, entry: FileEntry) -> "Selection":
        return replace(self, vocabulary_file=(entry["path"], entry["sha256"]))

    @property
    def vocabulary(self) -> Vocabulary:
        return _load_vocabulary(self.folder, *self.vocabulary_file)

    def blocks(self, group: Group) -> Iterator[tuple[Block, Array]]:
        """Each block, and which of its documents are selected."""
        for stored in group:
            block, wanted = stored.load()
            bins = slices.bins_of(block.hashes, self.seed)
            yield block, wanted & (bins >= self.bins.start) & (bins < self.bins.stop)

    def corpus(self, group: Group) -> Corpus:
        """The selected documents, in the ids of the vocabulary."""
        parts = []
        for block, selected in self.blocks(group):
            corpus = block.corpus.select(selected)
            parts.append(replace(corpus, ids=self.vocabulary.find(block.lexicon).take(corpus.ids)))
        return Corpus.join(parts)


@lru_cache(maxsize=1)
def _load_vocabulary(folder: Location, path: str, sha256: str) -> Vocabulary:
    return Vocabulary.from_table(tables.read_part(folder, FileEntry(path=path, sha256=sha256, bytes=0, rows=0)))


def group_blocks(blocks: Sequence[StoredBlock], words: int) -> list[Group]:
    return [[blocks[index] for index in group] for group in pack([block.words for block in blocks], words)]


def choose_slices(build: Build, groups: Sequence[Group], shelves: Sequence[Shelf], *, hold_out: bool) -> Outcome:
    """Cut the held-out slice and the sample, and write the rejects. Carries the histogram and the counted bins."""
    holdout, sample = build.settings.holdout, build.settings.sample
    histogram = np.zeros(slices.BINS, np.int64)
    for part in build.engine.run(groups, partial(_survey, Selection(build.folder, range(slices.BINS), sample.seed))):
        histogram += part
    if not histogram.any():
        raise InputError("the input has no words to count; check the path, and --text-field")
    smallest = int(np.flatnonzero(histogram)[0]) + 1
    stop = max(smallest, slices.slice_end(histogram, 0, sample.words)) if sample.words else slices.BINS
    budget = min(holdout.max_words, holdout.fraction * histogram[:stop].sum()) if hold_out else 0
    start = slices.slice_end(histogram, 0, budget)
    faulty = [s for s in shelves if any(s.receipt["pieces"][number]["rejects"] for number in s.pieces)]
    files = build.engine.run(list(enumerate(faulty)), partial(_write_rejects, build.folder))
    return Outcome(
        files or [tables.write_part(build.folder, "rejects", 0, REJECTS.empty_table())],
        {"held_out_words": int(histogram[:start].sum()), "input_words": int(histogram.sum())},
        carried={"histogram": histogram.tolist(), "start": start, "stop": stop},
    )


def _survey(selection: Selection, group: Group) -> Iterator[Array]:
    yield np.add.reduce(
        [
            slices.words_by_bin(block.hashes, np.diff(block.corpus.token_bounds) * wanted, selection.seed)
            for block, wanted in selection.blocks(group)
        ]
    )


def _write_rejects(folder: Location, item: tuple[int, Shelf]) -> Iterator[FileEntry]:
    part, shelf = item
    rows = [
        {
            "source": shelf.pieces[piece].source.name,
            "row": shelf.first_rows[piece] + row["row"],
            "reason": row["reason"],
        }
        for row in tables.decode((shelf.folder / "rejects.parquet").read()).to_pylist()
        if (piece := row["piece"]) in shelf.pieces
    ]
    yield tables.write_part(folder, "rejects", part, pa.Table.from_pylist(rows, REJECTS))
