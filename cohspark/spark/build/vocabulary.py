"""The stage that counts words, numbers them, and records the hashes of the counted documents."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa

from cohspark.errors import InputError
from cohspark.files import Location
from cohspark.settings import Settings
from cohspark.spark.build.selection import Group, Selection
from cohspark.spark.build.state import Build, Outcome
from cohspark.spark.engine import Send, Shuffle
from cohspark.stats import counted
from cohspark.stats.rows import split_rows
from cohspark.stats.vocabulary import count_words, merge_words, most_frequent, vocabulary_table
from cohspark.store import tables
from cohspark.store.retention import WORK
from cohspark.store.tables import FileEntry
from cohspark.text.word_lists import read_word_list

_GROUPS_PER_BUCKET = 4


@dataclass(frozen=True)
class WordLists:
    """The user's lists, read once, on the driver."""

    fixed: list[str] | None
    stop: list[str] | int

    @classmethod
    def read(cls, settings: Settings) -> "WordLists":
        read = partial(read_word_list, pretokenized=settings.input.pretokenized)
        chosen = settings.vocabulary
        return cls(
            read(chosen.file) if chosen.file else None,
            read(chosen.stop_list) if chosen.stop_list else chosen.stop_words,
        )


def count_vocabulary(build: Build, selection: Selection, groups: Sequence[Group], lists: WordLists) -> Outcome:
    buckets = -(-len(groups) // _GROUPS_PER_BUCKET)
    limit = build.settings.vocabulary.max_words
    shuffle = Shuffle(buckets, partial(_merge, build.folder))
    results = build.engine.run(groups, partial(_count, selection, buckets), shuffle)
    totals = sum((result for result in results if isinstance(result, Counter)), Counter())
    written = [result for result in results if isinstance(result, tuple)]
    parts = (tables.read_part(build.folder, words) for words, _ in written)
    table = vocabulary_table(most_frequent(parts, limit, lists.fixed), lists.stop, build.settings.pairs.min_word_count)
    unknown = totals["words"] - int(table["count"].to_numpy().sum())
    if unknown == totals["words"]:
        raise InputError("no word of the input is in the vocabulary; check vocabulary.file and its case")
    capped = [f"the vocabulary is at its cap of {limit:,} words; {unknown:,} tokens count as <unk>"]
    return Outcome(
        [tables.write_part(build.folder, "vocabulary", 0, table), *(documents for _, documents in written)],
        {**totals, "unknown_words": unknown},
        capped if unknown and len(table) > limit else [],
    )


def _count(selection: Selection, buckets: int, group: Group) -> Iterator[Send | Counter[str]]:
    for block, selected in selection.blocks(group):
        corpus = block.corpus.select(selected)
        words, counts, sentences = count_words(corpus, block.lexicon)
        routes = (words.hashes >> np.uint64(32)).astype(np.int64) % buckets
        for bucket, rows in split_rows({"row": np.arange(len(words)), "count": counts, "sentences": sentences}, routes):
            yield Send(bucket, {"word": words.take(rows.pop("row")).to_arrow(), **rows})
        hashes = block.hashes[selected]
        for bucket, rows in split_rows({"hash": hashes}, (hashes >> 32) * buckets >> 31):
            yield Send(bucket, rows)
        yield Counter(documents=len(hashes), sentences=len(corpus.sentence_lengths), words=len(corpus.ids))


def _merge(folder: Location, bucket: int, parts: Iterator[pa.Table]) -> Iterator[tuple[FileEntry, FileEntry]]:
    none = np.zeros(0, np.int64)
    words = [tables.as_table({"word": pa.array([], pa.large_string()), "count": none, "sentences": none})]
    hashes = [none]
    for part in parts:
        if "hash" in part.column_names:
            hashes.append(tables.as_columns(part)["hash"])
        else:
            words.append(part)
    documents = counted.documents_table(np.concatenate(hashes))
    yield (
        tables.write_part(folder, f"{WORK}/words", bucket, merge_words(words)),
        tables.write_part(folder, "documents", bucket, documents),
    )
