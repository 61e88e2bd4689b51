"""The build at ten times the size, on new text: samples from the model, with new rare words.

Usage: python -m benchmarks.scale DATA STATS SCRATCH [SECTION...]
SCRATCH needs 40 GB, and keeps the text for another run. The sections are `whole` and `trigrams`.
"""

import json
import os
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

import cohspark
from benchmarks.processes import COHSPARK, kenlm_build, timed, tokenized
from cohspark.parallel import ordered_map
from cohspark.stats.corpus import Corpus

WORDS, WORDS_PER_FILE, SENTENCES_PER_DOCUMENT = 450_000_000, 7_500_000, 50
RARE, NEW_SHARE, NEW_WORDS = 3, 0.5, 1_500_000
"""Half the uses of words seen at most three times go to one of this many new words."""


def write_samples(statistics: cohspark.Statistics, folder: Path) -> None:
    vocabulary = statistics.vocabulary
    names = pa.array(
        [*vocabulary.lexicon.words, "", "", "", *(f"zq{number:x}" for number in range(NEW_WORDS))], pa.large_string()
    )
    space, stop = (pa.scalar(text, pa.large_string()) for text in (" ", ". "))

    def write(number: int) -> None:
        random = np.random.default_rng(number)
        batches = statistics.sampler.sentences(WORDS_PER_FILE // 21, number + 1000, verbatim=False)
        corpus = Corpus.join(list(batches))
        fresh = (vocabulary.counts[corpus.ids] <= RARE) & (random.random(len(corpus.ids)) < NEW_SHARE)
        corpus.ids[fresh] = len(vocabulary) + (NEW_WORDS * random.random(fresh.sum()) ** 2).astype(np.int32)
        sentences = pc.binary_join(pa.LargeListArray.from_arrays(corpus.sentence_bounds, names.take(corpus.ids)), space)
        bounds = np.append(np.arange(0, len(sentences), SENTENCES_PER_DOCUMENT), len(sentences))
        texts = pc.binary_join(pa.LargeListArray.from_arrays(bounds, pc.utf8_capitalize(sentences)), stop)
        pq.write_table(
            pa.table({"text": texts}), folder / f"{number:03d}.parquet", row_group_size=1000, compression="zstd"
        )

    folder.mkdir(parents=True)
    list(ordered_map(write, range(WORDS // WORDS_PER_FILE)))


def stragglers(log_folder: Path) -> Iterator[tuple[float, int, float]]:
    """For each stage of ten tasks or more: its longest task over its median, its tasks, and the median in seconds."""
    durations = defaultdict(list)
    for file in (path for path in log_folder.rglob("*") if path.is_file() and not path.name.startswith(".")):
        for line in file.read_text().splitlines():
            if '"SparkListenerTaskEnd"' in line[:50]:
                event = json.loads(line)
                durations[event["Stage ID"]].append(
                    (event["Task Info"]["Finish Time"] - event["Task Info"]["Launch Time"]) / 1000
                )
    for times in durations.values():
        if len(times) >= 10:
            yield round(max(times[2:]) / float(np.median(times)), 2), len(times), float(np.median(times))


def main(data: str, stats: str, scratch_name: str, *sections: str) -> None:
    scratch, small = Path(scratch_name).absolute(), Path(data) / "corpus"
    if not (scratch / "samples").exists():
        write_samples(cohspark.Statistics(stats), scratch / "samples")
    (scratch / "one.txt").write_text("The committee met on Tuesday to discuss the plans for the new bridge.")
    inputs = [small, scratch / "samples"]

    def first_load(folder: Path) -> float:
        environment = os.environ | {"COHSPARK_CACHE": str(folder / "_cache")}
        return timed(COHSPARK, "score", scratch / "one.txt", "--stats", folder, env=environment).seconds

    if "whole" in (sections or ["whole"]):
        (scratch / "events").mkdir()
        (scratch / "spark.conf").write_text(
            f"spark.eventLog.enabled true\nspark.eventLog.compress false\nspark.eventLog.dir {scratch}/events\n"
        )
        base = timed(COHSPARK, "build", small, "--out", scratch / "small")
        large = timed(
            COHSPARK, "build", *inputs, "--out", scratch / "large", "--spark-properties", scratch / "spark.conf"
        )
        print(
            base,
            large,
            f"{large.seconds / base.seconds:.1f}x the time; first load {first_load(scratch / 'large'):.1f} s",
        )
        for name in ("small", "large"):
            version = cohspark.Statistics(scratch / name).version
            print(
                version.manifest["words"],
                {table: version.rows(table) for table in version.tables},
                version.manifest["seconds"],
                version.manifest["notes"],
            )
        print("Longest task over the median, start-up aside:", list(stragglers(scratch / "events")), flush=True)
    if "trigrams" in (sections or ["trigrams"]):
        ours = timed(
            COHSPARK, "build", *inputs, "--out", scratch / "trigrams", "--only", "trigrams"
        ).seconds + first_load(scratch / "trigrams")
        print(f"Trigrams with the first load: {ours:.0f} s", flush=True)
        text = tokenized(inputs[1], scratch / "large.txt")
        with text.open("ab") as stream:
            stream.write(tokenized(small, scratch / "small.txt").read_bytes())
        theirs = kenlm_build(text, scratch)
        print(f"lmplz {theirs[0]:.0f} s + build_binary {theirs[1]:.0f} s; {sum(theirs) / ours:.2f}x")


if __name__ == "__main__":
    main(*sys.argv[1:])
