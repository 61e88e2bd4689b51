"""What the size budget costs: given statistics beside a build with a quarter of their rows.

Usage: python -m benchmarks.pruned DATA STATS
"""

import sys
import tempfile
from pathlib import Path

import numpy as np

import cohspark
from benchmarks import measures
from benchmarks.figures import table
from benchmarks.sets import LONG_SETS, Sets
from cohspark.evaluate.perplexity import evaluate_perplexity

TABLES = ("pairs", "bigrams", "trigrams")


def row(statistics: cohspark.Statistics, sets: Sets) -> list[object]:
    scorer = cohspark.Scorer(statistics)
    choi, *long = (100 * measures.segmentation(scorer, sets.labelled(name)).pk for name in ("choi-3-11", *LONG_SETS))
    return [
        *(f"{statistics.version.rows(name):,}" for name in TABLES),
        evaluate_perplexity(statistics, None, sets.articles)[0].perplexity,
        measures.sentence_accuracy(statistics, sets.articles),
        f"{choi:.1f}",
        f"{np.mean(long):.1f}",
    ]


def main(data: str, stats: str) -> None:
    sets, whole = Sets(Path(data)), cohspark.Statistics(stats)
    pairs, bigrams, trigrams = map(whole.version.rows, TABLES)
    settings = cohspark.Settings().change(
        {"pairs.max_rows": pairs // 4, "trigrams.max_rows": (bigrams + trigrams) // 4}
    )
    with tempfile.TemporaryDirectory() as scratch:
        small = cohspark.Statistics(cohspark.build(sets.corpus, scratch, settings=settings))
        print(*small.version.manifest["notes"], sep="\n")
        columns = [*TABLES, "perplexity", "sentence accuracy", "Choi Pk", "long sets Pk"]
        table("The whole model, and a budget of a quarter", columns, (row(each, sets) for each in (whole, small)))


if __name__ == "__main__":
    main(*sys.argv[1:])
