"""The stages that count trigrams and estimate the model on the executors.

1. Counts are merged by their last two words, which gives the bigrams and their continuation counts.
2. Each word's totals are summed. Only these, one row a word, reach the driver, which writes the unigrams.
3. Bigram probabilities are attached to the trigrams, and both are shuffled by their first two words to be finished.
"""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from functools import lru_cache, partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from cohspark.files import Location
from cohspark.settings import TrigramsSettings
from cohspark.spark.build.selection import Group, Selection
from cohspark.spark.build.state import Build, Outcome
from cohspark.spark.engine import Send, Shuffle
from cohspark.stats.ngrams import kneser_ney
from cohspark.stats.ngrams.count import BY_SUFFIX, BigramRanges, count_trigrams, split_off_bigrams
from cohspark.stats.ngrams.kneser_ney import Order
from cohspark.stats.rows import concatenate, count_histogram, merge_rows, split_rows
from cohspark.store import tables
from cohspark.store.retention import WORK
from cohspark.store.tables import Columns, FileEntry

_TOKENS_PER_RANGE = 0.75
"""The tokens in one range of bigrams, as a share of `tasks.words`."""
_RANGES_PER_WORD_BUCKET = 8


class _Totals(NamedTuple):
    words: int
    sentences: int
    ranges: int

    @classmethod
    def of(cls, build: Build) -> "_Totals":
        words, per_range = build.manifest["words"], _TOKENS_PER_RANGE * build.settings.tasks.words
        return cls(words, build.manifest["sentences"], int(np.ceil(words / per_range)))


def _ranges(selection: Selection, totals: _Totals) -> BigramRanges:
    return BigramRanges.plan(selection.vocabulary, *totals)


def count_ngrams(build: Build, selection: Selection, groups: Sequence[Group]) -> Outcome:
    """Carries each range's work files and the counts of counts."""
    totals = _Totals.of(build)
    merge = Shuffle(totals.ranges, partial(_merge, selection))
    results = build.engine.run(groups, partial(_count, selection, totals), merge)
    parts = [files for files, _ in results]
    carried = {"parts": parts, "histograms": np.sum([histograms for _, histograms in results], axis=0).tolist()}
    return Outcome([entry for files in parts for entry in files], carried=carried)


def _count(selection: Selection, totals: _Totals, group: Group) -> Iterator[Send]:
    rows = count_trigrams(selection.corpus(group), selection.vocabulary)
    return map(Send._make, split_rows(rows, _ranges(selection, totals).of(rows["w2"], rows["w3"]), ordered=True))


def _merge(selection: Selection, bucket: int, parts: Iterator[pa.Table]) -> Iterator[Any]:
    merged = merge_rows(map(tables.as_columns, parts), BY_SUFFIX)
    bigrams, trigrams = split_off_bigrams(merged, selection.vocabulary.begin)
    files = [
        tables.write_part(selection.folder, f"{WORK}/{name}", bucket, tables.as_table(rows))
        for name, rows in (("bigrams", bigrams), ("trigrams", trigrams))
    ]
    yield files, list(map(count_histogram, (bigrams["adjusted_count"], bigrams["count"], trigrams["count"])))


def estimate_model(build: Build, selection: Selection, counted: dict[str, Any]) -> Outcome:
    settings = build.settings.trigrams
    totals = _Totals.of(build)
    vocabulary = selection.vocabulary
    adjusted, bigram_counts, trigram_counts = np.array(counted["histograms"])
    thresholds = _thresholds(bigram_counts, trigram_counts, settings)
    second = Order.estimate(adjusted, thresholds[0])
    third = Order.estimate(trigram_counts, thresholds[1])

    buckets = -(-totals.ranges // _RANGES_PER_WORD_BUCKET)
    step = partial(_sum_words, build.folder, second, buckets)
    bigram_files = [files[0] for files in counted["parts"]]
    sums: Columns = {}
    for entry in build.engine.run(bigram_files, step, Shuffle(buckets, partial(_merge_words, build.folder))):
        part = tables.as_columns(tables.read_part(build.folder, entry))
        for name, column in part.items():
            sums.setdefault(name, np.zeros(len(vocabulary), np.int64))[part["word"]] = column
    counts = vocabulary.counts.copy()
    counts[vocabulary.end :] = totals.sentences, totals.sentences, build.manifest["unknown_words"]
    words, first = kneser_ney.unigrams(sums, counts, vocabulary.begin, second)
    precise = tables.as_table({name: words[name] for name in ("prob", "backoff", "followers")})
    path = tables.write_part(build.folder, f"{WORK}/unigrams", 0, precise)["path"]

    step = partial(_interpolate, selection, totals, path, second)
    finish = Shuffle(totals.ranges, partial(_finish, selection, third))
    files = build.engine.run(sorted(counted["parts"], key=lambda files: -files[1]["rows"]), step, finish)
    files.append(tables.write_part(build.folder, "unigrams", 0, tables.as_table(words, kneser_ney.UNIGRAMS)))
    orders = [first, second, third]
    outcome = Outcome(files, {"trigrams": {"orders": [asdict(order) for order in orders]}})
    if fallen := [str(number) for number, order in enumerate(orders, 1) if order.fallback]:
        outcome.notes.append(
            f"n-grams of order {' and '.join(fallen)} take the fallback discounts 0.5, 1 and 1.5, since the corpus is"
            " small or repetitive, or the vocabulary is limited"
        )
    if thresholds != (settings.min_bigram_count, settings.min_count):
        pruned = [
            f"{name} seen under {least} times"
            for name, least in zip(("bigrams", "trigrams"), thresholds, strict=True)
            if least > 1
        ]
        outcome.notes.append(f"{' and '.join(pruned)} are pruned, to fit trigrams.max_rows")
    return outcome


def _thresholds(bigrams: np.ndarray, trigrams: np.ndarray, settings: TrigramsSettings) -> tuple[int, int]:
    """The user's minimum counts, raised in turn, trigrams first, until the rows fit the budget."""
    second, third = settings.min_bigram_count, settings.min_count
    while bigrams[second:].sum() + trigrams[third:].sum() > settings.max_rows and second < len(bigrams) - 1:
        second, third = (second + 1, third) if second < third else (second, third + 1)
    return second, third


def _sum_words(folder: Location, order: Order, buckets: int, bigrams: FileEntry) -> Iterator[Send]:
    sums = kneser_ney.word_sums(tables.as_columns(tables.read_part(folder, bigrams)), order)
    return map(Send._make, split_rows(sums, sums["word"] % buckets))


def _merge_words(folder: Location, bucket: int, parts: Iterator[pa.Table]) -> Iterator[FileEntry]:
    sums = merge_rows(map(tables.as_columns, parts), ["word"])
    yield tables.write_part(folder, f"{WORK}/word-sums", bucket, tables.as_table(sums))


@lru_cache(maxsize=1)
def _load_unigrams(location: Location) -> Columns:
    return tables.as_columns(tables.decode(location.read()))


def _interpolate(
    selection: Selection, totals: _Totals, unigrams: str, order: Order, files: list[FileEntry]
) -> Iterator[Send]:
    bigrams, trigrams = (tables.as_columns(tables.read_part(selection.folder, entry)) for entry in files)
    trigrams, bigrams = kneser_ney.interpolate_bigrams(
        bigrams, trigrams, _load_unigrams(selection.folder / unigrams), order
    )
    ranges = _ranges(selection, totals)
    yield from map(Send._make, split_rows(trigrams, ranges.of(trigrams["w1"], trigrams["w2"])))
    yield from map(Send._make, split_rows(bigrams, ranges.of(bigrams["w1"], bigrams["w2"]), ordered=True))


def _finish(selection: Selection, order: Order, bucket: int, parts: Iterator[pa.Table]) -> Iterator[FileEntry]:
    trigrams, bigrams = [kneser_ney.NO_TRIGRAMS], [kneser_ney.NO_BIGRAMS]
    for part in map(tables.as_columns, parts):
        (trigrams if "w3" in part else bigrams).append(part)
    # The parts are in order within, and each comes from its own range of last two words.
    trigrams[1:] = sorted(trigrams[1:], key=lambda part: (part["w2"][0], part["w3"][0]))
    bigrams[1:] = sorted(bigrams[1:], key=lambda part: (part["w1"][0], part["w2"][0]))
    joined = concatenate(trigrams), concatenate(bigrams)
    trigrams.clear()
    finished = kneser_ney.finish(*joined, selection.vocabulary.end, order)
    schemas = {"bigrams": kneser_ney.BIGRAMS, "trigrams": kneser_ney.TRIGRAMS}
    for (name, schema), rows in zip(schemas.items(), finished, strict=True):
        yield tables.write_part(selection.folder, name, bucket, tables.as_table(rows, schema))
